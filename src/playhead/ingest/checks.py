"""Refusing bad spans and log records one by one, so that their neighbours are kept."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from playhead.otlp.signals import UNREADABLE_ID, Request, Response, signal_of


class Fault(NamedTuple):
    reason: str
    refused: bool = True


_UNREADABLE = Fault("refused: a field has the wrong type, or values are nested too deeply")
_TRACE_ID = Fault("refused: the trace id must be 16 bytes, not all zero")
_SPAN_ID = Fault("refused: the span id must be 8 bytes, not all zero")
_PARENT = Fault("kept without a parent: the parent id must be the 8 bytes of another span", refused=False)


def remove_faulty(request: Request) -> Response:
    """Take what can't be stored out of `request`, and return the response that says so."""
    signal = signal_of(request)
    faults: Counter[Fault] = Counter()
    if check := _CHECKS.get(signal.name):
        for items in signal.item_lists(request):
            found = [(index, fault) for index, item in enumerate(items) if (fault := check(item))]
            for index, fault in reversed(found):
                faults[fault] += 1
                if fault.refused:
                    del items[index]
    response = signal.response()
    if faults:
        refused = sum(count for fault, count in faults.items() if fault.refused)
        setattr(response.partial_success, signal.rejected, refused)
        response.partial_success.error_message = "; ".join(f"{n} {fault.reason}" for fault, n in faults.items())
    return response


def _check_span(span: Span) -> Fault | None:
    trace_id, span_id, parent_id = span.trace_id, span.span_id, span.parent_span_id
    if len(trace_id) != 16 or not any(trace_id):
        return _UNREADABLE if trace_id == UNREADABLE_ID else _TRACE_ID
    if len(span_id) != 8 or not any(span_id):
        return _SPAN_ID
    if len(parent_id) not in (0, 8) or parent_id == span_id:
        span.parent_span_id = b""
        return _PARENT
    return None


def _check_log(record: LogRecord) -> Fault | None:
    if len(record.trace_id) not in (0, 16):
        return _UNREADABLE if record.trace_id == UNREADABLE_ID else _TRACE_ID
    return None if len(record.span_id) in (0, 8) else _SPAN_ID


_CHECKS: dict[str, Callable[[Any], Fault | None]] = {"traces": _check_span, "logs": _check_log}
