"""Spans to an OTLP request, so that spans made inside Playhead take the same path as those received."""

from collections.abc import Iterable

from google.protobuf.internal.containers import RepeatedCompositeFieldContainer
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1 import trace_pb2

from playhead.session import jsontext
from playhead.session.jsontext import Json
from playhead.session.span import Span

_INT64 = range(-(2**63), 2**63)


def encode(spans: Iterable[Span]) -> ExportTraceServiceRequest:
    """Objects, and lists that hold more than plain values, become JSON text, as instrumentation writes them.

    An attribute that is None is left out. Raise ValueError or TypeError for a field that OTLP can't hold.
    """
    request = ExportTraceServiceRequest()
    groups: dict[tuple[str, str], trace_pb2.ScopeSpans] = {}
    for span in spans:
        key = (jsontext.dump(span.resource), span.scope)
        if key not in groups:
            resource_spans = request.resource_spans.add()
            add_attributes(resource_spans.resource.attributes, span.resource)
            groups[key] = resource_spans.scope_spans.add()
            groups[key].scope.name = span.scope
        _add_span(groups[key], span)
    return request


def _add_span(group: trace_pb2.ScopeSpans, span: Span) -> None:
    encoded = group.spans.add(
        trace_id=bytes.fromhex(span.trace_id),
        span_id=bytes.fromhex(span.span_id),
        parent_span_id=bytes.fromhex(span.parent_id or ""),
        name=span.name,
        kind=span.kind,
        start_time_unix_nano=span.start_ns,
        end_time_unix_nano=span.end_ns,
        dropped_attributes_count=span.dropped_attributes,
    )
    add_attributes(encoded.attributes, span.attributes)
    for event in span.events:
        add_attributes(encoded.events.add(name=event.name, time_unix_nano=event.time_ns).attributes, event.attributes)
    if span.failed:
        encoded.status.code = trace_pb2.Status.STATUS_CODE_ERROR
    if span.status_message:
        encoded.status.message = span.status_message


def add_attributes(target: RepeatedCompositeFieldContainer[KeyValue], attributes: dict[str, Json]) -> None:
    for key, value in attributes.items():
        if isinstance(value, str):
            target.add(key=key).value.string_value = value
        elif value is not None:
            _set_value(target.add(key=key).value, value)


def _set_value(target: AnyValue, value: Json) -> None:
    if isinstance(value, bool):
        target.bool_value = value
    elif isinstance(value, int) and value in _INT64:
        target.int_value = value
    elif isinstance(value, float):
        target.double_value = value
    elif isinstance(value, list) and value and all(isinstance(item, str | int | float) for item in value):
        for item in value:
            _set_value(target.array_value.values.add(), item)
    else:
        target.string_value = jsontext.as_text(value)
