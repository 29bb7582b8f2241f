"""Alembic revisions, numbered by the format that they lead to. docs/storage.md says how to add one."""
