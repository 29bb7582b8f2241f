"""Each model call once, however many spans describe it, with what one lacks taken from another."""

from collections import defaultdict
from itertools import pairwise

from playhead.assemble.tool_calls import UNSERVABLE
from playhead.dialects.history import Histories, is_unrecorded, read_tools
from playhead.dialects.model_spans import ModelReading, read_model
from playhead.dialects.node import Node
from playhead.protocols.content import string
from playhead.session.prices import cost_of

_LOOK_BACK = 8  # two spans of one call start close together


def read_model_calls(nodes: list[Node]) -> list[ModelReading]:
    histories = Histories()
    readings = _without_siblings(_without_wrappers([read_model(n, histories) for n in nodes if n.kind == "model"]))
    for reading, following in pairwise(readings):
        _recover_reply(reading, following)
    for reading in readings:
        call, agent = reading.call, reading.node.in_agent
        call.agent = string(reading.node.facts.get("agent")) or (string(agent.facts.get("agent")) if agent else None)
        if call.request.tools is None and agent and "tools" in agent.facts:
            call.request.tools = read_tools(agent.facts["tools"])
        if reading.reply_damage:
            call.unservable = UNSERVABLE[reading.reply_damage]
        if call.cost is None:
            call.cost = cost_of(call.served_model or call.request.model, call.usage)
    return readings


def _without_wrappers(readings: list[ModelReading]) -> list[ModelReading]:
    """A framework's span around its client's. Around several, those are retries, and it describes the last."""
    inside: dict[Node, list[ModelReading]] = defaultdict(list)
    wrappers = set()
    for reading in sorted(readings, key=lambda reading: -reading.node.depth):
        node = reading.node
        calls = sorted(inside.pop(node, []), key=lambda inner: inner.call.start_ns)
        if calls:
            wrappers.add(reading)
            if all(inner.call.error for inner in calls[:-1]):
                _absorb(calls[-1], reading)
        if node.in_model and node.in_model.in_tool is node.in_tool:
            inside[node.in_model] += calls or [reading]
    return [reading for reading in readings if reading not in wrappers]


def _without_siblings(readings: list[ModelReading]) -> list[ModelReading]:
    kept: list[ModelReading] = []
    for reading in readings:
        if twin := next((other for other in reversed(kept[-_LOOK_BACK:]) if _same_call(other, reading)), None):
            _absorb(twin, reading)
        else:
            kept.append(reading)
    return kept


def _same_call(earlier: ModelReading, later: ModelReading) -> bool:
    first, second = earlier.call, later.call
    if second.start_ns >= first.end_ns or earlier.node.span.scope == later.node.span.scope:
        return False
    if first.response_id and second.response_id and first.response_id == second.response_id:
        return True
    return first.reply is not None and first.reply == second.reply


def _absorb(kept: ModelReading, other: ModelReading) -> None:
    ours, theirs = kept.call, other.call
    if _request_worth(other) > _request_worth(kept):
        ours.request, theirs.request = theirs.request, ours.request
        kept.prompt, kept.request_damage = other.prompt, other.request_damage
    for name in ("model", "system", "tools"):
        if getattr(ours.request, name) is None:
            setattr(ours.request, name, getattr(theirs.request, name))
    if theirs.reply and (ours.reply is None or (kept.reply_damage and not other.reply_damage)):
        ours.reply, ours.finish_reason, kept.reply_damage = theirs.reply, theirs.finish_reason, other.reply_damage
    for holder, source, names in (
        (ours, theirs, ("provider", "served_model", "response_id", "finish_reason", "cost")),
        (ours.usage, theirs.usage, ours.usage.__struct_fields__),
    ):
        for name in names:
            if getattr(holder, name) is None:
                setattr(holder, name, getattr(source, name))
    kept.output_tools = kept.output_tools or other.output_tools


def _request_worth(reading: ModelReading) -> tuple[bool, bool, bool]:
    whole_body = reading.prompt is not None and reading.prompt.params is not None
    return reading.call.request.messages is not None, not reading.request_damage, whole_body


def _recover_reply(reading: ModelReading, following: ModelReading) -> None:
    """The next request repeats the reply."""
    call = reading.call
    if call.error or (call.reply and not reading.reply_damage) or not reading.prompt or not following.prompt:
        return
    before, after = reading.prompt.messages, following.prompt.messages
    if following.prompt.damage or len(after) <= len(before) or after[: len(before)][-1:] != before[-1:]:
        return
    repeated = after[len(before)]
    if repeated.role == "assistant" and not is_unrecorded(repeated):
        call.reply, reading.reply_damage = repeated, None
        call.finish_reason = "tool_calls" if repeated.calls else call.finish_reason
