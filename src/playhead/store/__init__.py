"""Everything that Playhead keeps, in SQLite or PostgreSQL.

Spans are the source of truth. `spans.add` stores each request's share of a trace as a *fragment*. Assembly merges
fragments into one *bundle* for each session, and indexes it. A read first assembles whatever is still waiting.

Methods are synchronous and thread-safe. A server offers those that are marked with a scope.
"""

from pathlib import Path
from typing import Self

from playhead.store.assembly import Assembly
from playhead.store.cohorts import Cohorts
from playhead.store.database import DEFAULT_PATH, Database, StoreUnavailableError
from playhead.store.formats import bring_up_to_date
from playhead.store.online import Online
from playhead.store.outbox import Outbox
from playhead.store.retention import Retention
from playhead.store.reviews import Reviews
from playhead.store.runs import Runs
from playhead.store.scores import Scores
from playhead.store.sessions import Sessions
from playhead.store.spans import Spans
from playhead.store.tokens import Tokens

__all__ = ["DEFAULT_PATH", "Store", "StoreUnavailableError", "open_store"]


class Store:
    spans: Spans
    sessions: Sessions
    cohorts: Cohorts
    runs: Runs
    scores: Scores
    tokens: Tokens
    outbox: Outbox
    assembly: Assembly
    retention: Retention
    reviews: Reviews
    online: Online

    def __init__(self, database: Database) -> None:
        self._database = database
        self.name = database.name  # holds no password
        self.format_found = bring_up_to_date(database)  # None for a new store
        self.assembly = Assembly(database)
        self.spans = Spans(database)
        self.sessions = Sessions(database, self.assembly)
        self.cohorts = Cohorts(database, self.sessions)
        self.runs = Runs(database)
        self.scores = Scores(database, self.sessions)
        self.tokens = Tokens(database)
        self.outbox = Outbox(database)
        self.reviews = Reviews(database)
        self.online = Online(database)
        self.retention = Retention(database, self.assembly)

    def ping(self) -> None:
        """Raise StoreUnavailableError unless the database answers."""
        self._database.ping()

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_store(db: str | Path | None = None, create: bool = True) -> Store:
    """`db` is a file, which is made if need be, or a postgresql:// URL. An older format is migrated."""
    database = Database(db or DEFAULT_PATH, create)
    try:
        return Store(database)
    except BaseException:
        database.close()
        raise
