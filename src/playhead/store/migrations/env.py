"""Alembic runs this file. The caller holds the store's write lock, and commits every step together."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
