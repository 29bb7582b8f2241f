"""Each tool span's call once: a client's span inside a framework's, or the proxy's beside it, is the same call."""

from playhead.dialects.node import Node
from playhead.dialects.tool_spans import ToolReading, read_tool

_LOOK_BACK = 64


def read_tool_spans(nodes: list[Node]) -> list[ToolReading]:
    """What a tool's own body calls is no step of the agent's, unless a model works inside the tool too."""
    thinking: set[Node] = set()
    for node in nodes:
        around = node.in_tool if node.kind == "model" else None
        while around and around not in thinking:
            thinking.add(around)
            around = around.in_tool
    kept: list[ToolReading] = []
    by_node: dict[Node | None, ToolReading] = {}
    for node in sorted((node for node in nodes if node.kind in ("tool", "retriever")), key=lambda node: node.depth):
        reading, outer = read_tool(node), by_node.get(node.in_tool)
        if outer and not outer.delegates and _named_alike(outer, reading):
            _absorb(outer, reading)
        elif not outer or outer.delegates or reading.wire is not None:
            reading.delegates, outer = node in thinking, reading
            kept.append(reading)
        by_node[node] = outer
    return _without_proxy_copies(sorted(kept, key=lambda reading: reading.node.span.start_ns))


def _without_proxy_copies(readings: list[ToolReading]) -> list[ToolReading]:
    kept: list[ToolReading] = []
    for reading in readings:
        hosts = (other for other in kept[-_LOOK_BACK:] if other.wire is None and _surrounds(other, reading))
        if reading.wire is not None and (host := next(hosts, None)):
            _absorb(host, reading)
        else:
            kept.append(reading)
    return kept


def _surrounds(outer: ToolReading, inner: ToolReading) -> bool:
    agrees = not outer.arguments or not inner.arguments or outer.arguments.value == inner.arguments.value
    return agrees and _named_alike(outer, inner) and inner.node.span.start_ns <= outer.node.span.end_ns


def _named_alike(outer: ToolReading, inner: ToolReading) -> bool:
    """An agent may put its server's name before an MCP tool's."""
    return outer.tool.endswith(inner.tool) or "mcp.method.name" in inner.node.attributes


def _absorb(kept: ToolReading, other: ToolReading) -> None:
    for name in ("arguments", "result"):
        ours, theirs = getattr(kept, name), getattr(other, name)
        if theirs and (ours is None or (ours.damage and not theirs.damage)):
            setattr(kept, name, theirs)
    kept.call_id, kept.server = kept.call_id or other.call_id, other.server or kept.server
    kept.wire = other.wire if kept.wire is None else kept.wire
