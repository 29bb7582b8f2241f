"""Finding, reading, tagging and erasing sessions. Each read sees all that was acknowledged before it."""

import hashlib
import heapq
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, Select, delete, func, insert, select

from playhead.session.errors import UsageError
from playhead.session.model import Session
from playhead.session.span import Span
from playhead.session.summary import SessionFilter, SessionSummary
from playhead.store import index, lookup
from playhead.store.assembly import Assembly
from playhead.store.database import Database, chunks
from playhead.store.erasure import Erasure, erase_sessions
from playhead.store.names import checked_name
from playhead.store.overview import Overview, overview_of
from playhead.store.schema import bundles, facts, sessions, summaries, tags
from playhead.store.scopes import scope

MOST_IDS = 20_000  # in one filter
_NEWEST_FIRST = (sessions.c.start_ns.desc(), sessions.c.id.desc())


class Sessions:
    """A `reference` is a session's id or the start of it, its conversation id, or the id of one of its traces."""

    def __init__(self, database: Database, assembly: Assembly) -> None:
        self._database = database
        self._assembly = assembly

    @scope("read")
    def resolve(self, references: Sequence[str]) -> list[str]:
        """Their ids, each once. Raise NotFoundError for one that matches nothing."""
        with self._reading() as connection:
            return lookup.session_ids(connection, references)

    @scope("read")
    def get(self, reference: str) -> Session:
        for session in self.load(self.resolve([reference])):
            return session
        return self.get(reference)  # it has just joined another session, or been erased

    @scope("read")
    def spans(self, reference: str) -> list[Span]:
        """As they were received, less duplicates and secrets. A log record is a span of kind 0 with one event."""
        from playhead.store.derive import spans_in

        with self._reading() as connection:
            found = select(bundles.c.data).where(bundles.c.key == lookup.session_id(connection, reference))
            return [span for data in connection.scalars(found) for span in spans_in(data)]

    @scope("read")
    def each(self, where: SessionFilter | None = None, limit: int | None = None) -> Iterator[Session]:
        """Whole sessions, oldest first. A limit keeps the newest."""
        return self.load(self.ids(where, limit)[::-1])

    @scope("read")
    def load(self, ids: Sequence[str]) -> Iterator[Session]:
        """Those of these exact ids that exist, in the order given, a few in memory at a time."""
        from playhead.store.derive import ReadTrace, session_of, spans_in

        self._assembly.catch_up()
        for some in chunks(ids, 50):
            with self._database.reading() as connection:
                found = select(bundles.c.key, bundles.c.data).join(sessions, sessions.c.number == bundles.c.number)
                stored = dict(connection.execute(found.where(sessions.c.id.in_(some))).all())
                edits = index.tag_edits(connection, some)
            for key in filter(stored.__contains__, some):
                session = session_of(key, [ReadTrace(spans_in(stored[key]))])
                session.tags = index.edited_tags(session.tags, edits.get(key, {}))
                yield session

    @scope("read")
    def ids(self, where: SessionFilter | None = None, limit: int | None = None) -> list[str]:
        """Newest first."""
        with self._reading() as connection:
            return list(connection.scalars(_newest(connection, sessions.c.id, where, limit)))

    @scope("read")
    def sample(self, where: SessionFilter | None, size: int, seed: int = 0) -> list[str]:
        """Ids, newest first. The same seed draws the same sessions from the same ones, in any store."""
        ids = self.ids(where)
        drawn = set(heapq.nsmallest(size, ids, key=lambda each: hashlib.sha256(f"{seed}:{each}".encode()).digest()))
        return [each for each in ids if each in drawn]

    @scope("read")
    def count(self, where: SessionFilter | None = None) -> int:
        with self._reading() as connection:
            found = select(func.count()).select_from(sessions).where(*_conditions(connection, where))
            return connection.execute(found).scalar_one()

    @scope("read")
    def choices(self, kind: Literal["agent", "tool", "model", "tag"], limit: int = 100) -> list[tuple[str, int]]:
        """What a filter can be set to, with the number of sessions for each, commonest first."""
        found = select(facts.c.value, func.count()).where(facts.c.kind == kind).group_by(facts.c.value)
        with self._reading() as connection:
            commonest = found.order_by(func.count().desc(), facts.c.value).limit(index.in_range(limit))
            return [(value, count) for value, count in connection.execute(commonest)]

    @scope("read")
    def overview(self, where: SessionFilter | None = None, periods: int = 48) -> Overview:
        """Over the filter's span of time, or else from the first session to the last, in about that many periods."""
        with self._reading() as connection:
            return overview_of(connection, _conditions(connection, where), where or SessionFilter(), periods)

    @scope("write")
    def tag(self, references: Sequence[str], add: Sequence[str] = (), remove: Sequence[str] = ()) -> list[str]:
        """Return the sessions' ids. Tags outlast late spans and rebuilds."""
        edits = {checked_name(tag, "tag"): tag in add for tag in (*add, *remove)}
        ids = self.resolve(references)
        for some in chunks(ids if edits else []):
            with self._database.writing() as connection:
                connection.execute(delete(tags).where(tags.c.session_id.in_(some), tags.c.tag.in_(edits)))
                rows = [{"session_id": each, "tag": tag, "present": edits[tag]} for each in some for tag in edits]
                connection.execute(insert(tags), rows)
                numbers = connection.scalars(select(sessions.c.number).where(sessions.c.id.in_(some))).all()
                index.add_entries(connection, index.remove_entries(connection, numbers))
        return ids

    @scope("write")
    def erase(self, references: Sequence[str]) -> Erasure:
        """For good: the spans, and every copy in cohorts, runs, scores, reviews and the outbox."""
        self._assembly.catch_up()
        return erase_sessions(self._database, references)

    @contextmanager
    def _reading(self) -> Iterator[Connection]:
        self._assembly.catch_up()
        with self._database.reading() as connection:
            yield connection

    @scope("read")
    def list(
        self, where: SessionFilter | None = None, limit: int | None = None, offset: int = 0
    ) -> list[SessionSummary]:
        """Newest first."""
        with self._reading() as connection:
            page = _newest(connection, sessions.c.number, where, limit).offset(index.in_range(offset) or None)
            chosen = page.add_columns(sessions.c.start_ns, sessions.c.id).subquery()
            found = select(summaries.c.summary).join(chosen, chosen.c.number == summaries.c.number)
            ordered = found.order_by(chosen.c.start_ns.desc(), chosen.c.id.desc())
            return [index.read_summary(data) for data in connection.scalars(ordered)]


def _newest(
    connection: Connection, column: ColumnElement[str], where: SessionFilter | None, limit: int | None
) -> Select[str]:
    found = select(column).where(*_conditions(connection, where)).order_by(*_NEWEST_FIRST)
    return found if limit is None else found.limit(index.in_range(limit))


def _conditions(connection: Connection, where: SessionFilter | None) -> list[ColumnElement[bool]]:
    if where and len(where.ids) > MOST_IDS:
        raise UsageError(f"A filter takes at most {MOST_IDS:,} ids. Tag the sessions, and select them by the tag.")
    if where and where.ids:
        where = replace(where, ids=lookup.session_ids(connection, where.ids))
    return index.conditions(connection, where)
