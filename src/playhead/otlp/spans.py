"""OTLP protobuf spans and log records as `Span`s."""

import base64
from collections.abc import Iterable

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord, ResourceLogs
from opentelemetry.proto.trace.v1 import trace_pb2

from playhead.session.jsontext import Json
from playhead.session.span import Event, Span


def read_spans(resource_spans: Iterable[trace_pb2.ResourceSpans]) -> list[Span]:
    spans: list[Span] = []
    for group in resource_spans:
        resource = read_attributes(group.resource.attributes)
        for scoped in group.scope_spans:
            scope = scoped.scope.name
            spans += [read_span(span, resource, scope) for span in scoped.spans]
    return spans


def read_logs(resource_logs: Iterable[ResourceLogs]) -> list[Span]:
    """The records that name a span. The others can't belong to a session."""
    records = (record for group in resource_logs for scoped in group.scope_logs for record in scoped.log_records)
    return [read_log(record) for record in records if record.trace_id and record.span_id]


def read_span(span: trace_pb2.Span, resource: dict[str, Json], scope: str) -> Span:
    status = span.status
    return Span(
        trace_id=span.trace_id.hex(),
        span_id=span.span_id.hex(),
        parent_id=span.parent_span_id.hex() if any(span.parent_span_id) else None,
        name=span.name,
        kind=span.kind,
        start_ns=span.start_time_unix_nano,
        end_ns=span.end_time_unix_nano,
        attributes=read_attributes(span.attributes),
        events=[Event(event.name, event.time_unix_nano, read_attributes(event.attributes)) for event in span.events],
        failed=status.code == trace_pb2.Status.STATUS_CODE_ERROR,
        status_message=status.message,
        resource=resource,
        scope=scope,
        dropped_attributes=span.dropped_attributes_count,
    )


def read_log(record: LogRecord) -> Span:
    """A span that holds nothing but this record, as an event. Assembly joins it to the span with the same ids."""
    attributes = read_attributes(record.attributes)
    name = record.event_name or str(attributes.get("event.name", ""))
    event = Event(name, record.time_unix_nano or record.observed_time_unix_nano, attributes, read_value(record.body))
    return Span(trace_id=record.trace_id.hex(), span_id=record.span_id.hex(), kind=0, events=[event])


def read_attributes(pairs: Iterable[KeyValue]) -> dict[str, Json]:
    # Nearly every value is a string, and asking which kind it is costs more than reading it.
    return {pair.key: pair.value.string_value or read_value(pair.value) for pair in pairs}


def read_value(value: AnyValue) -> Json:
    match value.WhichOneof("value"):
        case None:
            return None
        case "array_value":
            return [read_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return read_attributes(value.kvlist_value.values)
        case "bytes_value":
            return _bytes_as_text(value.bytes_value)
        case scalar:
            return getattr(value, scalar)


def _bytes_as_text(raw: bytes) -> str:
    """LangSmith sends its JSON as bytes."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return base64.b64encode(raw).decode()
