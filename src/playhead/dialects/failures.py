"""Whether a span failed, and with what."""

import re

from playhead.dialects.node import Node
from playhead.protocols.content import string

_TRACEBACK = "Traceback (most recent call last):"
_LAST_LINE = re.compile(r"^([A-Za-z_][\w.]*)(?:: (.*))?\Z", re.MULTILINE | re.DOTALL)
_TYPED = re.compile(r"([\w.]*(?:Error|Exception)): (.*)", re.DOTALL)
_VAGUE_TYPES = ("unknown", "_OTHER")
NO_DETAIL = "failed"


def read_failure(node: Node) -> tuple[str | None, str | None]:
    """The message and the exception's class. The message is None unless the span failed."""
    span, facts = node.span, node.facts
    kind = string(facts.get("error_type"))
    if not span.failed and not kind and not facts.get("error"):
        return None, None
    raised = next((event.attributes for event in reversed(span.events) if event.name == "exception"), {})
    message = string(raised.get("exception.message")) or string(facts.get("error")) or span.status_message
    kind = string(raised.get("exception.type")) or (None if kind in _VAGUE_TYPES else kind)
    if _TRACEBACK in message:
        if last := _LAST_LINE.search(message.rpartition(_TRACEBACK)[2].rstrip()):
            kind, message = last[1], last[2] or ""
    elif not kind and (typed := _TYPED.fullmatch(message)):
        kind, message = typed[1], typed[2]
    return message or kind or NO_DETAIL, kind
