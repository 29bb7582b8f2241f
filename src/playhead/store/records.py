"""Spans and log records as they are stored: each one's OTLP protobuf, which is never encoded a second time."""

import functools
from collections import defaultdict
from collections.abc import Iterable
from typing import TypeAlias

import msgspec
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord, ResourceLogs, ScopeLogs
from opentelemetry.proto.trace.v1 import trace_pb2
from opentelemetry.proto.trace.v1.trace_pb2 import ResourceSpans, ScopeSpans

from playhead.otlp.spans import read_attributes, read_log, read_span
from playhead.session.jsontext import Json
from playhead.session.span import Span
from playhead.store.codec import compress, decompress


class Record(msgspec.Struct, array_like=True, frozen=True, gc=False):
    time_ns: int  # when a span ended, or a log record was made
    span_id: bytes | None  # None for a log record, which only its content identifies
    origin: bytes  # a ResourceSpans or ResourceLogs that holds the resource and one empty scope
    data: bytes


Trace: TypeAlias = list[Record]
Traces: TypeAlias = dict[bytes, Trace]

_decoder = msgspec.msgpack.Decoder(Traces)


def split_by_trace(resource_spans: Iterable[ResourceSpans], resource_logs: Iterable[ResourceLogs]) -> Traces:
    traces: Traces = defaultdict(list)
    for group in resource_spans:
        for scoped in group.scope_spans:
            scope = ScopeSpans(scope=scoped.scope, schema_url=scoped.schema_url)
            origin = ResourceSpans(resource=group.resource, schema_url=group.schema_url, scope_spans=[scope])
            encoded = origin.SerializeToString()
            for span in scoped.spans:
                record = Record(span.end_time_unix_nano, span.span_id, encoded, span.SerializeToString())
                traces[span.trace_id].append(record)
    for logs in resource_logs:
        for scoped_logs in logs.scope_logs:
            log_scope = ScopeLogs(scope=scoped_logs.scope, schema_url=scoped_logs.schema_url)
            log_origin = ResourceLogs(resource=logs.resource, schema_url=logs.schema_url, scope_logs=[log_scope])
            encoded = log_origin.SerializeToString()
            for log in scoped_logs.log_records:
                if any(log.trace_id) and any(log.span_id):
                    traces[log.trace_id].append(Record(log.time_unix_nano, None, encoded, log.SerializeToString()))
    return traces


def without_duplicates(records: Iterable[Record]) -> Trace:
    """In order of time. Where copies of a span differ, the one that ended last, and then the fullest, is kept."""
    ordered = sorted(records, key=lambda record: (record.time_ns, len(record.data), record.data, record.origin))
    return list({record.span_id or record.data: record for record in ordered}.values())


def as_spans(trace: Trace) -> list[Span]:
    read_origin = functools.cache(_read_origin)
    return [
        read_log(LogRecord.FromString(record.data))
        if record.span_id is None
        else read_span(trace_pb2.Span.FromString(record.data), *read_origin(record.origin))
        for record in trace
    ]


def pack_traces(traces: Traces) -> tuple[bytes, int]:
    """The compressed bytes, and their size before compression."""
    data = msgspec.msgpack.encode(traces)
    return compress(data), len(data)


def unpack_traces(data: bytes) -> Traces:
    return _decoder.decode(decompress(data))


def _read_origin(origin: bytes) -> tuple[dict[str, Json], str]:
    group = ResourceSpans.FromString(origin)
    return read_attributes(group.resource.attributes), group.scope_spans[0].scope.name
