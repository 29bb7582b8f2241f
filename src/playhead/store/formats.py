"""The store's format: made new, brought up to date, or refused. Alembic loads only when there is work for it."""

import sqlite3
import time
from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, exc, insert, inspect, select

from playhead.session.errors import PlayheadError, UsageError
from playhead.store import schema
from playhead.store.database import LOCK_WAIT_SECONDS, Database

FORMAT = 1  # the newest revision in migrations/versions
MIGRATIONS = Path(__file__).with_name("migrations")

_version = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def bring_up_to_date(database: Database) -> int | None:
    """Return the format that the store had, or None if it was new."""
    with database.reading() as connection:
        found = _format_of(connection, database.name)
        if found == FORMAT:
            return found
        if found is None and database.is_sqlite:
            _lay_out_file(connection)
        with database.exclusively(connection):
            found = _format_of(connection, database.name)  # another process may have got there first
            if found is None:
                _create(connection)
            elif found < FORMAT:
                _migrate(connection)
        return found


def _format_of(connection: Connection, name: str) -> int | None:
    tables = set(inspect(connection).get_table_names())
    if _version.name not in tables and tables.isdisjoint(schema.metadata.tables):
        return None
    found = connection.scalar(select(_version.c.version_num)) if _version.name in tables else None
    if found is None or not found.isdecimal() or len(found) > 4:
        raise UsageError(f"{name} holds another program's tables. Give --db a new file or an empty database.")
    if int(found) > FORMAT:
        raise PlayheadError(
            f"The store at {name} has format {found}, from a newer Playhead; this one reads up to format {FORMAT}. "
            "Upgrade Playhead. The store was not changed."
        )
    return int(found)


def _lay_out_file(connection: Connection) -> None:
    """Settings that the file itself keeps. With auto_vacuum it shrinks when rows go."""
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            connection.exec_driver_sql("PRAGMA page_size=1024")  # rows of a few KB leave much of a larger page empty
            connection.exec_driver_sql("PRAGMA auto_vacuum=FULL")
            connection.exec_driver_sql("PRAGMA journal_mode=WAL").all()
            return
        except exc.OperationalError as error:
            # SQLite does not wait for this lock when two processes make the same store at once.
            if getattr(error.orig, "sqlite_errorcode", None) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _create(connection: Connection) -> None:
    schema.metadata.create_all(connection, checkfirst=False)
    _version.create(connection)
    connection.execute(insert(schema.counters).values(name="bundles", value=0))
    connection.execute(insert(_version).values(version_num=str(FORMAT)))


def _migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, str(FORMAT))
