"""Where spans and log records come in."""

import time
from collections.abc import Iterable

from opentelemetry.proto.logs.v1.logs_pb2 import ResourceLogs
from opentelemetry.proto.trace.v1.trace_pb2 import ResourceSpans
from sqlalchemy import func, insert, select

from playhead.store.database import Database
from playhead.store.outbox import parcel_rows
from playhead.store.records import Traces, pack_traces, split_by_trace
from playhead.store.schema import fragments, outbox
from playhead.store.scopes import scope

# Background assembly waits this long for more of a trace. A read never waits.
QUIET_NS = 10**9

_INSERT = insert(fragments)


class Spans:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self,
        resource_spans: Iterable[ResourceSpans] = (),
        resource_logs: Iterable[ResourceLogs] = (),
        *,
        outgoing: Iterable[tuple[str, bytes]] = (),
    ) -> None:
        """Return once all of it is on disk. It must be valid and masked. `outgoing` goes to the outbox with it."""
        rows = _fragment_rows(split_by_trace(resource_spans, resource_logs), time.time_ns())
        parcels = parcel_rows(outgoing)
        if not rows and not parcels:
            return
        with self._database.appending() as connection:
            if rows:
                connection.execute(_INSERT, rows)
            if parcels:
                connection.execute(insert(outbox), parcels)

    @scope("read")
    def backlog(self) -> int:
        """How many fragments are stored but not yet assembled."""
        with self._database.reading() as connection:
            return connection.execute(select(func.count()).select_from(fragments)).scalar_one()


def _fragment_rows(traces: Traces, received_ns: int) -> list[dict[str, object]]:
    times = {"received_ns": received_ns, "due_ns": received_ns + QUIET_NS}
    rows: list[dict[str, object]] = []
    for trace_id, records in traces.items():
        data, size = pack_traces({trace_id: records})
        rows.append({"trace_id": trace_id, "size": size, "data": data, **times})
    return rows
