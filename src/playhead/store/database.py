"""Connections and transactions, alike on SQLite and PostgreSQL."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from sqlalchemy import URL, ColumnElement, Connection, Engine, create_engine, event, exc, make_url

from playhead.session.errors import PlayheadError, UsageError
from playhead.store.schema import TEXT_INDEX, metadata

DEFAULT_PATH = Path(".playhead/playhead.db")
LOCK_WAIT_SECONDS = 30
_WRITE_LOCK = int.from_bytes(b"playhead")
_SQLITE_SETTINGS = (
    "synchronous=FULL",  # a commit returns only after fsync
    "secure_delete=ON",  # erased means overwritten
    "journal_size_limit=4194304",
)

Item = TypeVar("Item")


class StoreUnavailableError(PlayheadError):
    """The database is down, full or locked. The same call may work later."""


class Database:
    def __init__(self, location: str | Path, create: bool = True) -> None:
        url = _url(str(location))
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.name = str(location) if self.is_sqlite else url.set(query={}).render_as_string(hide_password=True)
        self._engine = _sqlite_engine(url, create) if self.is_sqlite else _postgresql_engine(url)
        # SQLite waits for its lock by sleeping, so this process's own writers queue here instead.
        self._writer = threading.Lock()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Each statement sees everything committed before it."""
        try:
            with self._engine.connect() as connection:
                yield connection
        except (exc.IntegrityError, exc.DataError):
            raise
        except (exc.DBAPIError, exc.TimeoutError) as error:
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            remedy = "Check --db, and that the database is up and has room."
            raise StoreUnavailableError(f"The store at {self.name} can't be used: {cause}. {remedy}") from None

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that runs alone among such transactions, across processes and replicas."""
        with self.reading() as connection, self.exclusively(connection):
            yield connection

    @contextmanager
    def appending(self) -> Iterator[Connection]:
        """A transaction that depends on nothing it reads, so PostgreSQL may run many at once."""
        if self.is_sqlite:
            with self.writing() as connection:
                yield connection
        else:
            with self.reading() as connection, connection.begin():
                yield connection

    @contextmanager
    def exclusively(self, connection: Connection) -> Iterator[None]:
        """Go on from `reading` to `writing` on the same connection, and commit at the end."""
        lock = "BEGIN IMMEDIATE" if self.is_sqlite else f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
        with self._writer:
            try:
                connection.exec_driver_sql(lock)
                yield
                connection.commit()
            finally:
                connection.rollback()

    def ping(self) -> None:
        with self.reading() as connection:
            connection.exec_driver_sql("SELECT 1 FROM alembic_version").all()

    def drop_deleted_rows(self) -> None:
        """SQLite's write-ahead log holds copies of them, and PostgreSQL's tables do until they are vacuumed."""
        with self.reading() as connection:
            if self.is_sqlite:
                with self._writer:
                    connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()
            else:
                tables = ", ".join([*metadata.tables, TEXT_INDEX])
                connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql(f"VACUUM {tables}")

    def close(self) -> None:
        self._engine.dispose()


def starts_with(column: ColumnElement[str], prefix: str) -> ColumnElement[bool]:
    """As a range, which both databases answer from the column's index."""
    return (column >= prefix) & (column < prefix + "\U0010ffff")


def chunks(items: Sequence[Item], size: int = 500) -> Iterator[Sequence[Item]]:
    """Both databases limit how many values one statement may bind."""
    return (items[start : start + size] for start in range(0, len(items), size))


def _url(location: str) -> URL:
    scheme, separator, rest = location.partition("://")
    if not separator:
        return URL.create("sqlite", database=str(Path(location).expanduser().absolute()))
    if scheme.partition("+")[0] not in ("postgresql", "postgres"):
        raise UsageError(f"Playhead can't store in {scheme}://. Give --db a file's path or a postgresql:// URL.")
    try:
        return make_url(f"postgresql+psycopg://{rest}")
    except (exc.ArgumentError, ValueError):
        raise UsageError("--db is not a valid URL. Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE.") from None


def _postgresql_engine(url: URL) -> Engine:
    settings = {"connect_timeout": "5", "tcp_user_timeout": "30000", "application_name": "playhead"}
    url = url.set(query=settings | {"client_encoding": "utf8"} | dict(url.query))
    # Unprepared statements are planned for their values, and pass through a pooler such as PgBouncer.
    return create_engine(url, pool_pre_ping=True, hide_parameters=True, connect_args={"prepare_threshold": None})


def _sqlite_engine(url: URL, create: bool) -> Engine:
    _require_file(Path(str(url.database)), create)
    # With no isolation level the driver begins no transaction of its own: `exclusively` does.
    arguments = {"timeout": LOCK_WAIT_SECONDS, "isolation_level": None}
    engine = create_engine(url, hide_parameters=True, connect_args=arguments, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for setting in _SQLITE_SETTINGS:
            connection.execute(f"PRAGMA {setting}")

    return engine


def _require_file(path: Path, create: bool) -> None:
    if path.is_file():
        return
    if path.is_dir():
        raise UsageError(f"{path} is a folder. Give --db a file, such as {path / DEFAULT_PATH.name}.")
    if not create:
        raise UsageError(f"There is no store at {path}. Check --db; `playhead serve` or `playhead import` makes one.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)  # it will hold users' conversations
        if path.parent.name == DEFAULT_PATH.parent.name:
            (path.parent / ".gitignore").write_text("*\n")
    except OSError as error:
        raise UsageError(f"Can't create the store {path}: {error.strerror}. Choose another place with --db.") from None
