"""When to assemble: before a read, in the background, and again once the dialects have improved."""

import threading
import time
from collections.abc import Sequence

from sqlalchemy import BigInteger, ColumnElement, Connection, Select, exists, func, literal, select

from playhead.store.database import Database
from playhead.store.schema import fragments, traces
from playhead.store.scopes import scope

MOST_TRACES = 400  # in one round
MOST_BYTES = 16 * 2**20
_OVERDUE_NS = 30 * 10**9  # a trace that never falls quiet is assembled anyway
_REBUILD_ROUNDS_BEFORE_READING = 3
_SHARE_LOCKS = int.from_bytes(b"playhd\0\0")


class Assembly:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._working = threading.Lock()
        self._rebuilt_for_reading = False

    def catch_up(self) -> None:
        """Assemble all that was acknowledged before this call."""
        with self._database.reading() as connection:
            newest = connection.scalar(select(func.max(fragments.c.id)))
        while newest is not None and self._assemble(fragments.c.id <= newest, patient=False):
            pass
        if not self._rebuilt_for_reading:
            # Enough for a small store, with no long wait on a large one: a server or `migrate` does the rest.
            all(self._rebuild_some() for _ in range(_REBUILD_ROUNDS_BEFORE_READING))
            self._rebuilt_for_reading = True

    def work(self) -> bool:
        """One round of background work, which any number of replicas may share. False once nothing is due."""
        now, later = time.time_ns(), fragments.alias("later")
        quiet = ~exists().where(later.c.trace_id == fragments.c.trace_id, later.c.due_ns > now)
        due = (fragments.c.due_ns <= now) & (quiet | (fragments.c.due_ns <= now - _OVERDUE_NS))
        return self._assemble(due, patient=True) or self._rebuild_some()

    @scope("write")
    def rebuild(self) -> int:
        """Read again every trace that older dialects read. Return how many there were."""
        self._rebuilt_for_reading = True
        with self._database.reading() as connection:
            stale = connection.execute(select(func.count()).select_from(_stale().subquery())).scalar_one()
        self.catch_up()
        while self._rebuild_some():
            pass
        return stale

    def _assemble(self, waiting: ColumnElement[bool], patient: bool) -> bool:
        with self._working, self._database.reading() as connection:
            oldest = select(fragments.c.trace_id).where(waiting).order_by(fragments.c.id).limit(8 * MOST_TRACES)
            trace_ids = _within_budget(connection, list(dict.fromkeys(connection.scalars(oldest))), share=patient)
            self._merge(connection, trace_ids, patient)
            return bool(trace_ids)

    def _rebuild_some(self) -> bool:
        with self._working, self._database.reading() as connection:
            keys = select(_stale().with_only_columns(traces.c.key).limit(MOST_TRACES).subquery())
            trace_ids = connection.scalars(_stale().where(traces.c.key.in_(keys)).limit(MOST_TRACES)).all()
            self._merge(connection, trace_ids, patient=False)
            return bool(trace_ids)

    def _merge(self, connection: Connection, trace_ids: Sequence[bytes], patient: bool) -> None:
        if not trace_ids:
            return
        from playhead.store.merge import Merge

        merge = Merge(connection, trace_ids, patient)
        with self._database.exclusively(connection):
            if not merge.is_current():
                merge = Merge(connection, trace_ids, patient)
            merge.write()


def _stale() -> Select[bytes]:
    """Never those of newer dialects: during an upgrade, old replicas run beside new ones."""
    from playhead.assemble import VERSION

    return select(traces.c.trace_id).where(traces.c.dialects < VERSION)


def _within_budget(connection: Connection, trace_ids: list[bytes], share: bool) -> list[bytes]:
    if not trace_ids:
        return []
    totals = select(fragments.c.trace_id, func.sum(fragments.c.size)).group_by(fragments.c.trace_id)
    if share and connection.dialect.name == "postgresql":
        trace_ids = _unclaimed(connection, trace_ids)
    sizes = dict(connection.execute(totals.where(fragments.c.trace_id.in_(trace_ids[:MOST_TRACES]))).all())
    chosen, room = [], MOST_BYTES
    for trace_id in trace_ids[:MOST_TRACES]:
        if room > 0:
            chosen.append(trace_id)
            room -= sizes.get(trace_id, 0)
    return chosen


def _unclaimed(connection: Connection, trace_ids: list[bytes]) -> list[bytes]:
    """One of sixteen shares of the traces that no other replica is working on, held until the transaction ends."""
    for share in dict.fromkeys(trace_id[-1] % 16 for trace_id in trace_ids):
        if connection.scalar(select(func.pg_try_advisory_xact_lock(literal(_SHARE_LOCKS + share, BigInteger)))):
            return [trace_id for trace_id in trace_ids if trace_id[-1] % 16 == share]
    return []
