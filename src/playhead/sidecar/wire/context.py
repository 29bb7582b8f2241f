"""W3C trace context and baggage, from a request's headers or an MCP message's `_meta`."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from msgspec import Struct

from playhead.session.jsontext import Json

_TRACEPARENT = re.compile(r"[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-")


class Context(Struct):
    trace_id: str | None = None
    span_id: str | None = None
    baggage: dict[str, str] = {}
    session: str | None = None  # X-Playhead-Session


def read_context(headers: Iterable[tuple[str, str]], meta: dict[str, Json]) -> Context:
    """`meta` wins: an MCP client that shares one connection sends the headers of whoever opened it."""
    context = Context()
    for name, value in [*headers, *meta.items()]:
        match name.lower(), value:
            case "traceparent", str() if parent := _TRACEPARENT.match(value):
                context.trace_id, context.span_id = parent.groups()
            case "baggage", str():
                members = (member.partition(";")[0].partition("=") for member in value.split(","))
                context.baggage |= {key.strip(): unquote(item.strip()) for key, _, item in members}
            case "x-playhead-session", str():
                context.session = value
    return context
