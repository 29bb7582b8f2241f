"""A span as the dialects read it and the importers write it."""

from msgspec import Struct

from playhead.session.jsontext import Json


class Event(Struct, gc=False):
    """A span event, or a log record that names the span; a log record's body is in `body`."""

    name: str
    time_ns: int = 0
    attributes: dict[str, Json] = {}
    body: Json = None


class Span(Struct, kw_only=True, gc=False):
    trace_id: str  # ids are lowercase hex
    span_id: str
    parent_id: str | None = None
    name: str = ""
    kind: int = 1  # OTLP's SpanKind
    start_ns: int = 0
    end_ns: int = 0
    attributes: dict[str, Json] = {}
    events: list[Event] = []
    failed: bool = False
    status_message: str = ""
    resource: dict[str, Json] = {}
    scope: str = ""
    dropped_attributes: int = 0
