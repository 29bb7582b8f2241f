"""Jaeger: traces as its UI downloads them."""

from collections.abc import Iterable

from playhead.importers import envelope
from playhead.importers.importer import Importer
from playhead.importers.records import Record
from playhead.importers.row import Row
from playhead.session.jsontext import Json
from playhead.session.span import Event, Span

MICROSECOND = 1000
_KINDS = {"server": 2, "client": 3, "producer": 4, "consumer": 5}


class Jaeger(Importer):
    name = "jaeger"

    def recognises(self, row: Row) -> bool:
        return row.has("traceID")

    def read(self, row: Row, record: Record) -> Iterable[Span | Record]:
        if not row.has("spans"):
            yield _span(row)
        processes = row.row("processes")
        for number, span in enumerate(row.rows("spans"), 1):
            implied = {"traceID": row.get("traceID"), "process": processes.get(span.text("processID") or "")}
            yield record.holding(implied | {key: value for key, value in span.fields.items() if value}, number)


def _span(row: Row) -> Span:
    tags, process, start = Row(_pairs(row, "tags")), row.row("process"), row.time("startTime", unit=MICROSECOND)
    references = sorted(row.rows("references"), key=lambda reference: reference.get("refType") != "CHILD_OF")
    parents = [item.text("spanID") for item in references if item.get("traceID") in (None, row.get("traceID"))]
    parent = next(iter(parents), row.text("parentSpanID"))
    # Jaeger drops an id's leading zeros.
    return Span(
        trace_id=envelope.trace_id(row.required("traceID").zfill(32)),
        span_id=envelope.span_id(row.required("spanID").zfill(16)),
        parent_id=envelope.parent_id(parent and parent.zfill(16)),
        name=row.text("operationName") or "",
        kind=_KINDS.get(tags.text("span.kind") or "", 1),
        start_ns=start,
        end_ns=start + row.time("duration", unit=MICROSECOND),
        attributes={key: value for key, value in tags.fields.items() if not _is_field(key)},
        events=[_event(log) for log in row.rows("logs")],
        failed=tags.get("otel.status_code") == "ERROR" or tags.text("error") == "true",
        status_message=tags.text("otel.status_description") or "",
        resource={"service.name": process.text("serviceName")} | _pairs(process, "tags"),
        scope=tags.text("otel.scope.name", "otel.library.name") or "",
    )


def _is_field(tag: str) -> bool:
    return tag in ("span.kind", "error", "internal.span.format") or tag.startswith("otel.")


def _event(log: Row) -> Event:
    fields = _pairs(log, "fields")
    return Event(str(fields.pop("event", "")), log.time("timestamp", unit=MICROSECOND), fields)


def _pairs(row: Row, name: str) -> dict[str, Json]:
    return {pair.required("key"): pair.fields.get("value") for pair in row.rows(name)}
