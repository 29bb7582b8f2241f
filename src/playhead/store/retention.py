"""Deleting old spans, for those who ask for it."""

import time

from sqlalchemy import Table, delete, exists, select
from sqlalchemy.sql.elements import ColumnElement

from playhead.store.assembly import Assembly
from playhead.store.database import Database
from playhead.store.erasure import remove_bundles
from playhead.store.index import in_range
from playhead.store.schema import bundles, fragments, members, moves, results, review_items, runs, traces

_DAY_NS = 86_400 * 10**9
_AT_ONCE = 200  # ingest waits for each transaction


class Retention:
    def __init__(self, database: Database, assembly: Assembly) -> None:
        self._database = database
        self._assembly = assembly

    def expire(self, days: float) -> int:
        """Delete the sessions, and other traces, that nothing has arrived for in `days`. Return how many.

        Members of a cohort or a review queue are spared. Scratch runs of that age go too.
        """
        cutoff_ns = in_range(time.time_ns() - int(days * _DAY_NS))
        self._assembly.catch_up()
        growing = exists().where(traces.c.key == bundles.c.key, fragments.c.trace_id == traces.c.trace_id)
        old = select(bundles.c.key, bundles.c.received_ns).where(
            bundles.c.received_ns < cutoff_ns, ~growing, ~_held_in(members), ~_held_in(review_items)
        )
        expired, reached_ns = 0, 0
        while True:
            with self._database.writing() as connection:
                # From where the last round stopped, so that the spared are passed over once.
                oldest = old.where(bundles.c.received_ns >= reached_ns).order_by(bundles.c.received_ns)
                found = dict(connection.execute(oldest.limit(_AT_ONCE)).all())
                if not found:
                    scratch = (runs.c.scratch, runs.c.created_ns < cutoff_ns)
                    connection.execute(delete(results).where(results.c.run_id.in_(select(runs.c.id).where(*scratch))))
                    connection.execute(delete(runs).where(*scratch))
                    return expired
                connection.execute(delete(traces).where(traces.c.key.in_(found)))
                remove_bundles(connection, [*found])
            expired, reached_ns = expired + len(found), max(found.values())


def _held_in(table: Table) -> ColumnElement[bool]:
    under_an_old_id = exists().where(moves.c.new_id == bundles.c.key, table.c.session_id == moves.c.old_id)
    return exists().where(table.c.session_id == bundles.c.key) | under_an_old_id
