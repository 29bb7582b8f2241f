"""Which session a trace belongs to."""

import hashlib
from collections.abc import Iterable

from msgspec import Struct

from playhead.assemble.tree import STEPS, plant
from playhead.dialects.node import Node
from playhead.session import jsontext
from playhead.session.span import Span

UNNAMED = "unknown_service"  # what OpenTelemetry calls a service that gave no name


class Identity(Struct):
    session_id: str
    agent: str
    conversation_id: str | None = None


def identify(spans: Iterable[Span]) -> Identity | None:
    return identify_nodes(plant(spans))


def identify_nodes(nodes: list[Node]) -> Identity | None:
    """None for a trace that has nothing to do with agents.

    Where a trace holds several conversation ids, the outermost span's counts, and then the earliest's.
    """
    outermost_first = sorted(nodes, key=lambda node: node.depth)
    lead = next((node for node in outermost_first if node.kind == "agent" or node.kind in STEPS), None)
    if lead is None:
        return None
    if packed := lead.attributes.get("playhead.session"):
        fields = jsontext.parse(packed)
        return Identity(fields["id"], fields["agent"], fields.get("conversation_id"))
    agent = _service(lead.span)
    conversation = next(filter(None, (node.conversation for node in outermost_first)), None)
    if conversation is None:
        return Identity(lead.span.trace_id, agent)
    return Identity(hashlib.sha256(f"{agent}\0{conversation}".encode()).hexdigest()[:32], agent, conversation)


def _service(span: Span) -> str:
    names = (str(span.resource.get(key) or UNNAMED) for key in ("service.name", "openinference.project.name"))
    return next((name for name in names if not name.startswith(UNNAMED)), UNNAMED)
