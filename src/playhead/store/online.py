"""The queue of online evaluation: which sessions each rule has chosen, and which replica is at work on them."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, and_, delete, exists, func, insert, select, update

from playhead.session.scores import Score
from playhead.session.summary import SessionFilter, SessionSummary
from playhead.store.codec import encode
from playhead.store.database import Database
from playhead.store.index import conditions, read_summary
from playhead.store.schema import claims, cursors, sessions, summaries

_BATCH = 500


class Claim(NamedTuple):
    """Only the latest attempt at a session can renew, change or end its claim."""

    rule: str
    session_id: str
    turns: int
    attempts: int
    scores: list[Score] | None  # from an earlier attempt


class Online:
    def __init__(self, database: Database) -> None:
        self._database = database

    def register(self, rule: str) -> None:
        """A rule sees the sessions received since it was first registered."""
        with self._database.writing() as connection:
            if not connection.scalar(select(exists().where(cursors.c.rule == rule))):
                last = connection.scalar(select(func.max(sessions.c.number))) or 0
                connection.execute(insert(cursors).values(rule=rule, since_ns=time.time_ns(), number=last))

    def choose(self, rule: str, where: SessionFilter, quiet_ns: int, sampled: Callable[[str], bool]) -> bool:
        """Queue the next sessions that have been quiet for long enough. Return whether more may be waiting.

        A session that changes gets a new number, so one that is still running holds up the rest for `quiet_ns` at most.
        """
        mine = cursors.c.rule == rule
        with self._database.reading() as connection:
            cursor = connection.execute(select(cursors).where(mine)).one()
            ahead = select(sessions.c.number, sessions.c.received_ns).where(sessions.c.number > cursor.number)
            rows = connection.execute(ahead.order_by(sessions.c.number).limit(_BATCH)).all()
            latest_ns = time.time_ns() - quiet_ns
            quiet = next((index for index, row in enumerate(rows) if row.received_ns > latest_ns), len(rows))
            if not quiet:
                return False
            last = rows[quiet - 1].number
            matching = (
                select(summaries.c.summary)
                .join(sessions, sessions.c.number == summaries.c.number)
                .where(sessions.c.number.between(cursor.number + 1, last), sessions.c.received_ns >= cursor.since_ns)
                .where(*conditions(connection, where))
            )
            found = [summary for summary in map(read_summary, connection.scalars(matching)) if sampled(summary.id)]
        # Ingest waits for SQLite's write lock, so the search is done before taking it.
        with self._database.writing() as connection:
            moved = connection.execute(
                update(cursors).where(mine, cursors.c.number == cursor.number).values(number=last)
            )
            if moved.rowcount:
                _enqueue(connection, rule, found)
        return quiet == _BATCH

    def take(self, rule: str, limit: int, lease_ns: int) -> list[Claim]:
        now = time.time_ns()
        due = select(claims).where(claims.c.rule == rule, claims.c.due_ns <= now).order_by(claims.c.due_ns).limit(limit)
        with self._database.reading() as connection:
            if connection.execute(due).first() is None:
                return []
        with self._database.writing() as connection:
            rows = connection.execute(due).all()
            taken = and_(claims.c.rule == rule, claims.c.session_id.in_([row.session_id for row in rows]))
            connection.execute(
                update(claims).where(taken).values(due_ns=now + lease_ns, attempts=claims.c.attempts + 1)
            )
        return [Claim(rule, row.session_id, row.turns, row.attempts + 1, _read_scores(row.scores)) for row in rows]

    def postpone(self, held: Sequence[Claim], delay_ns: int) -> None:
        """Renew a lease, or leave the work for later. A claim's scores are kept for the next attempt."""
        with self._database.writing() as connection:
            for claim in held:
                kept = None if claim.scores is None else encode(claim.scores)
                connection.execute(
                    update(claims).where(_still_held(claim)).values(due_ns=time.time_ns() + delay_ns, scores=kept)
                )

    def finish(self, held: Sequence[Claim]) -> None:
        with self._database.writing() as connection:
            for claim in held:
                connection.execute(update(claims).where(_still_held(claim)).values(due_ns=None, scores=None))

    def backlog(self, rule: str) -> int:
        """How many chosen sessions are not yet done."""
        with self._database.reading() as connection:
            waiting = select(func.count()).where(claims.c.rule == rule, claims.c.due_ns.is_not(None))
            return connection.execute(waiting).scalar_one()


def _enqueue(connection: Connection, rule: str, found: list[SessionSummary]) -> None:
    """A conversation that went on has finished anew. A late span of a turn that was scored changes nothing."""
    mine = claims.c.rule == rule
    earlier = select(claims.c.session_id, claims.c.turns).where(mine, claims.c.session_id.in_([s.id for s in found]))
    scored = {row.session_id: row.turns for row in connection.execute(earlier)}
    if new := {summary.id: summary.turns for summary in found if summary.turns > scored.get(summary.id, -1)}:
        connection.execute(delete(claims).where(mine, claims.c.session_id.in_(new)))
        fresh = {"rule": rule, "attempts": 0, "due_ns": time.time_ns()}
        connection.execute(insert(claims), [{"session_id": key, "turns": turns, **fresh} for key, turns in new.items()])


def _still_held(claim: Claim) -> ColumnElement[bool]:
    return and_(
        claims.c.session_id == claim.session_id,
        claims.c.rule == claim.rule,
        claims.c.turns == claim.turns,
        claims.c.attempts == claim.attempts,
        claims.c.due_ns.is_not(None),
    )


def _read_scores(data: bytes | None) -> list[Score] | None:
    return None if data is None else msgspec.json.decode(data, type=list[Score])
