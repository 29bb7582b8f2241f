"""The steps of assembly, in order."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable

from playhead.assemble.identity import UNNAMED, Identity, identify_nodes
from playhead.assemble.labels import read_labels
from playhead.assemble.model_calls import read_model_calls
from playhead.assemble.problems import find_problems
from playhead.assemble.tool_calls import Use, as_step, find_uses
from playhead.assemble.tool_spans import read_tool_spans
from playhead.assemble.transcript import read_transcript, turns_in
from playhead.assemble.tree import in_order, plant, without_resent
from playhead.assemble.turns import as_turn, split_turns
from playhead.dialects.model_spans import ModelReading, span_usage
from playhead.dialects.node import Node
from playhead.session import jsontext, packing
from playhead.session.messages import Usage, new_messages
from playhead.session.model import Problem, Session, ToolCall, Turn
from playhead.session.span import Span

_RESENT = Problem(
    "duplicates",
    "Some spans came twice under different ids, and are counted once.",
    "Export each span through one pipeline only.",
    blocking=False,
)


def assemble(spans: Iterable[Span]) -> Session:
    """The spans are those of every trace that `identify` gives the same session id."""
    return assemble_nodes(plant(spans))


def assemble_nodes(planted: Iterable[Node]) -> Session:
    """For traces that were planted one by one."""
    received = in_order(planted)
    if whole := [node for node in received if "playhead.session" in node.attributes]:
        latest = max(whole, key=lambda node: (node.span.end_ns, node.span.span_id))
        return packing.unpack(jsontext.parse(latest.facts["session"]))
    nodes = without_resent(received) or received
    session = _outline(nodes)
    models = read_model_calls(nodes)
    transcript = next((node for node in nodes if "playhead.transcript" in node.attributes), None)
    session.turns, steps = read_transcript(transcript) if transcript else _read_turns(nodes, models)
    session.problems = find_problems(session, nodes, models, steps) + ([] if nodes is received else [_RESENT])
    session.replayable = not any(problem.blocking for problem in session.problems)
    session.status = "error" if any(turn.error for turn in session.turns) else "ok"
    session.add_up()
    if session.usage.input_tokens is None and session.usage.output_tokens is None:
        session.usage = sum((span_usage(node) for node in nodes if node.run is node), Usage())
    return session


def _outline(nodes: list[Node]) -> Session:
    identity = identify_nodes(nodes) or Identity(nodes[0].span.trace_id, UNNAMED)
    names = (node.facts.get("agent") for node in nodes if node.kind == "agent")
    tags, attributes = read_labels(nodes)
    parts = sorted(f"{node.span.span_id} {node.span.end_ns} {len(node.span.events)}" for node in nodes)
    return Session(
        id=identity.session_id,
        agent=identity.agent if identity.agent != UNNAMED else str(next(filter(None, names), UNNAMED)),
        conversation_id=identity.conversation_id,
        start_ns=nodes[0].span.start_ns,
        end_ns=max(node.span.end_ns for node in nodes),
        tags=tags,
        attributes=attributes,
        trace_ids=list(dict.fromkeys(node.span.trace_id for node in nodes)),
        revision=hashlib.sha256("".join(parts).encode()).hexdigest()[:16],
    )


def _read_turns(nodes: list[Node], models: list[ModelReading]) -> tuple[list[Turn], dict[Use, ToolCall]]:
    spans = read_tool_spans(nodes)
    cut_lengths = {reading.cut_length for reading in models if reading.cut_length}
    cut_lengths |= {len(span.result.raw) for span in spans if span.result and span.result.damage == "truncated"}
    steps = {use: as_step(use, cut_lengths) for use in find_uses(models, spans)}
    asked: defaultdict[ModelReading | None, list[Use]] = defaultdict(list)
    for use in steps:
        asked[use.asker].append(use)
    turns = [as_turn(stretch, steps, asked) for stretch in split_turns(nodes, models, asked[None])]
    return _with_lost_start(turns, steps, models[0]) if models and not asked[None] else (turns, steps)


def _with_lost_start(
    turns: list[Turn], steps: dict[Use, ToolCall], first: ModelReading
) -> tuple[list[Turn], dict[Use, ToolCall]]:
    """Where the first request already brings tool results, the steps before it are read from its history."""
    messages = first.call.request.messages or []
    if not any(message.role == "tool" for message in new_messages(messages)):
        return turns, steps
    asked = max((at for at, message in enumerate(messages) if message.role == "user"), default=0)
    (lost, *_), recovered = turns_in(first.call.request, first.node, asked)
    turns[0].input, turns[0].steps = turns[0].input or lost.input, lost.steps + turns[0].steps
    return turns, recovered | steps
