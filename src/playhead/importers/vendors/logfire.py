"""Logfire: rows of the `records` table, saved or streamed."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from playhead.importers import envelope
from playhead.importers.api import Api, required_setting, setting, stamp
from playhead.importers.importer import PullingImporter, Query
from playhead.importers.records import Fault, Record
from playhead.importers.row import Row
from playhead.importers.scratch import Scratch
from playhead.session.errors import UsageError
from playhead.session.jsontext import Json
from playhead.session.span import Event, Span

FEW_COLUMNS = (
    "Some Logfire rows lack the attributes, parent_span_id or start_timestamp column. "
    "Export `SELECT * FROM records`, or use --from logfire."
)
PAGE = 10_000
BEFORE_LOGFIRE = datetime(2020, 1, 1, tzinfo=UTC)
ERROR_LEVEL = 17


class Logfire(PullingImporter):
    name = "logfire"

    def __init__(self, scratch: Scratch) -> None:
        super().__init__(scratch)
        self._open_streams: dict[str, Record] = {}

    def recognises(self, row: Row) -> bool:
        if row.get("type") in ("schema", "data", "error", "end"):
            return not row.has("id", "role")
        return row.has("span_name", "start_timestamp", "otel_scope_name") or (row.has("span_id") and row.has("message"))

    def read(self, row: Row, record: Record) -> Iterable[Span | Record]:
        match row.get("type"):
            case "schema":
                self._open_streams[record.file] = record.holding(None)
            case "data":
                self._open_streams[record.file] = record.holding(None)
                yield from (record.holding(item, number) for number, item in enumerate(row.items("rows"), 1))
            case "end":
                self._open_streams.pop(record.file, None)
            case "error":
                self._open_streams.pop(record.file, None)
                raise ValueError(
                    f"Logfire's query failed here ({row.text('message', 'error', 'detail')}); run it again"
                )
            case _ if row.get("kind") not in ("pending_span", "span_event"):
                if not all(map(row.has, ("attributes", "parent_span_id", "start_timestamp"))):
                    self.advice.add(FEW_COLUMNS)
                yield _span(row)

    def finish(self) -> Iterator[Fault]:
        while self._open_streams:
            _, last = self._open_streams.popitem()
            yield last.fault("the stream has no `end` line, so it was cut short; run the query again")

    def pull(self, query: Query) -> Iterator[Json]:
        if query.project:
            raise UsageError("Logfire's read token chooses the project, so leave out --project.")
        token = required_setting("LOGFIRE_READ_TOKEN")
        region = "eu" if re.match(r"pylf_v\d+_eu_", token) else "us"
        api = Api(
            setting("LOGFIRE_BASE_URL") or f"https://logfire-{region}.pydantic.dev",
            {"Authorization": f"Bearer {token}", "Accept": "application/json"},
            "LOGFIRE_BASE_URL and LOGFIRE_READ_TOKEN (a write token can't read)",
        )
        window = {"min_timestamp": stamp(query.since or BEFORE_LOGFIRE), "max_timestamp": stamp(query.until)}
        # There is no cursor, and a server may cap a page below the limit, so only an empty page ends the query.
        after = ""
        while True:
            sql = f"SELECT * FROM records {after} ORDER BY start_timestamp, trace_id, span_id LIMIT {PAGE}"
            rows = api.post("/v2/query", sql=sql, limit=PAGE, **window).rows("data")
            if not rows:
                return
            yield from (row.fields for row in rows)
            after = _after(rows[-1])


def _after(row: Row) -> str:
    time, trace, span = (row.required(name).replace("'", "''") for name in ("start_timestamp", "trace_id", "span_id"))
    later_id = f"trace_id > '{trace}' OR (trace_id = '{trace}' AND span_id > '{span}')"
    return f"WHERE start_timestamp > '{time}' OR (start_timestamp = '{time}' AND ({later_id}))"


def _span(row: Row) -> Span:
    start, service = row.time("start_timestamp"), row.text("service_name")
    attributes = {"logfire.msg": row.text("message"), "logfire.span_type": row.text("kind")}
    return Span(
        trace_id=envelope.trace_id(row.required("trace_id")),
        span_id=envelope.span_id(row.required("span_id")),
        parent_id=envelope.parent_id(row.text("parent_span_id")),
        name=row.text("span_name", "message") or "",
        start_ns=start,
        end_ns=row.time("end_timestamp") or start,
        attributes=attributes | row.row("attributes").fields,
        events=_events(row),
        failed=_failed(row),
        status_message=row.text("otel_status_message", "exception_message") or "",
        resource=envelope.resource(service) | row.row("otel_resource_attributes").fields,
        scope=row.text("otel_scope_name") or "",
    )


def _events(row: Row) -> list[Event]:
    events = [
        Event(item.text("event_name", "name") or "", item.time("event_timestamp"), item.row("attributes").fields)
        for item in row.rows("otel_events")
    ]
    if row.get("exception_type") and not any(event.name == "exception" for event in events):
        raised = {f"exception.{part}": row.text(f"exception_{part}") for part in ("type", "message")}
        events.append(Event("exception", row.time("end_timestamp"), raised))
    return events


def _failed(row: Row) -> bool:
    level = (row.text("level") or "").lower()
    severe = level in ("error", "fatal") or (level.isdecimal() and int(level) >= ERROR_LEVEL)
    return severe or row.get("otel_status_code") == "ERROR" or (row.text("is_exception") or "").lower() == "true"
