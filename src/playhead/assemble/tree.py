"""Spans as trees of nodes, in order of time."""

from collections.abc import Iterable

from msgspec.structs import replace

from playhead.dialects.node import Node
from playhead.session.span import Event, Span

STEPS = ("model", "tool", "retriever")


def plant(spans: Iterable[Span]) -> list[Node]:
    """A span whose parent never came is a root. So is the first of a cycle."""
    nodes = {key: Node(span) for key, span in _with_their_logs(spans).items()}
    ordered = sorted(nodes.values(), key=lambda node: (node.span.start_ns, node.span.end_ns, node.span.span_id))
    for node in ordered:
        parent = nodes.get((node.span.trace_id, node.span.parent_id or ""))
        if parent and parent is not node:
            node.parent = parent
            parent.children.append(node)
    reached: set[Node] = set()
    for root in [node for node in ordered if node.parent is None] + ordered:
        if root not in reached:
            _descend(root, reached)
    return in_order(ordered)


def in_order(nodes: Iterable[Node]) -> list[Node]:
    return sorted(nodes, key=lambda node: (node.span.start_ns, node.depth, node.span.end_ns, node.span.span_id))


def _descend(root: Node, reached: set[Node]) -> None:
    if root.parent:
        root.parent.children.remove(root)
        root.parent = None
    waiting = [root]
    while waiting:
        node = waiting.pop()
        reached.add(node)
        if parent := node.parent:
            node.depth, node.run = parent.depth + 1, parent.run
            node.in_tool = parent if parent.kind in ("tool", "retriever") else parent.in_tool
            node.in_model = parent if parent.kind == "model" else parent.in_model
            node.in_agent = parent if parent.kind == "agent" else parent.in_agent
        if node.run is None and node.kind in ("agent", "chain") and not node.in_tool and not node.in_model:
            node.run = node
        waiting += node.children


def _with_their_logs(spans: Iterable[Span]) -> dict[tuple[str, str], Span]:
    found: dict[tuple[str, str], Span] = {}
    logs: dict[tuple[str, str], list[Event]] = {}
    for span in spans:
        key = span.trace_id, span.span_id
        if span.kind == 0 and span.events and not span.name:
            logs.setdefault(key, []).extend(span.events)
        elif key not in found or (span.end_ns, len(span.attributes)) > (found[key].end_ns, len(found[key].attributes)):
            found[key] = span
    for key in logs.keys() & found.keys():
        events = sorted(logs[key], key=lambda event: event.time_ns)
        distinct = [event for at, event in enumerate(events) if event not in events[max(at - 8, 0) : at]]
        found[key] = replace(found[key], events=found[key].events + distinct)
    return found


def without_resent(nodes: list[Node]) -> list[Node] | None:
    """The trees without spans that were exported again under new ids, or None if there are none.

    Parallel calls can look alike too, so it takes a repeated response id to show that this happened.
    """
    calls = [
        (node.span.name, node.span.start_ns, node.span.scope, node.depth, str(node.attributes["gen_ai.response.id"]))
        for node in nodes
        if node.kind == "model" and "gen_ai.response.id" in node.attributes
    ]
    if len(set(calls)) == len(calls):
        return None
    first: dict[object, Span] = {}
    twins: dict[tuple[str, str | None], Span] = {}
    for span in sorted((node.span for node in nodes), key=lambda span: (span.trace_id, span.span_id)):
        likeness = span.name, span.start_ns, span.end_ns, repr(span.attributes)
        twins[span.trace_id, span.span_id] = first.setdefault(likeness, span)
    if len(first) == len(nodes):
        return None
    parents = ((span, twins.get((span.trace_id, span.parent_id))) for span in first.values())
    return plant(replace(span, trace_id=up.trace_id, parent_id=up.span_id) if up else span for span, up in parents)
