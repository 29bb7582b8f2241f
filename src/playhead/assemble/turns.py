"""Where one turn ends and the next begins, and what was asked and answered in each."""

import re
from collections import defaultdict

from msgspec import Struct

from playhead.assemble.tool_calls import Use
from playhead.dialects.agent_spans import read_answer, read_question
from playhead.dialects.failures import read_failure
from playhead.dialects.history import is_unrecorded
from playhead.dialects.model_spans import ModelReading
from playhead.dialects.node import Node
from playhead.session.jsontext import as_text
from playhead.session.messages import Message, new_messages
from playhead.session.model import Step, ToolCall, Turn


class Stretch(Struct, eq=False):
    """A turn's share of the session."""

    start_ns: int
    runs: list[Node] = []
    models: list[ModelReading] = []
    unasked: list[Use] = []

    @property
    def own_models(self) -> list[ModelReading]:
        return [reading for reading in self.models if not reading.node.in_tool]


def split_turns(nodes: list[Node], models: list[ModelReading], unasked: list[Use]) -> list[Stretch]:
    traces: dict[str, Stretch] = {}
    for node in nodes:
        trace = traces.setdefault(node.span.trace_id, Stretch(node.span.start_ns))
        if node.run is node:
            trace.runs.append(node)
    for reading in models:
        traces[reading.node.span.trace_id].models.append(reading)
    turns: list[Stretch] = []
    for trace in traces.values():
        if not trace.models and not any(run.kind == "agent" for run in trace.runs):
            continue
        if turns and _resumes(turns[-1], trace):
            turns[-1].runs += trace.runs
        else:
            turns.append(Stretch(trace.start_ns, list(trace.runs)))
        for reading in trace.models:
            if _opens_turn(turns[-1], reading, unasked):
                turns.append(_split_off(turns[-1], reading))
            turns[-1].models.append(reading)
    for use in unasked:
        turns = turns or [Stretch(use.node.span.start_ns, [use.node.run] if use.node.run else [])]
        begun = [turn for turn in turns if turn.start_ns <= use.node.span.start_ns]
        (begun or turns[:1])[-1].unasked.append(use)
    return turns


def _resumes(turn: Stretch, trace: Stretch) -> bool:
    """With no span around the agent, each of a turn's model calls is a trace of its own."""
    if not turn.own_models or not trace.own_models:
        return False
    first, last = trace.own_models[0], turn.own_models[-1]
    added = _added(first)
    if not any(message.role == "user" for message in added):
        return bool(added) or (not trace.runs and last.call.finish_reason == "tool_calls")
    if trace.runs or turn.runs:
        return False
    heard, opening = _heard(first), turn.own_models[0]
    retries_or_helps = last.call.error is not None or first.call.request.system != opening.call.request.system
    return any(message.role == "tool" for message in added) or (heard == _heard(opening) and retries_or_helps)


def _opens_turn(turn: Stretch, reading: ModelReading, unasked: list[Use]) -> bool:
    """One trace may hold a whole conversation. But an agent also writes user messages of its own, as in a retry."""
    node = reading.node
    last = next((other for other in reversed(turn.models) if not other.node.in_tool), None)
    if node.in_tool or not last or not last.call.reply or last.call.reply.calls or not (heard := _heard(reading)):
        return False
    history = reading.prompt.messages if reading.prompt else []
    if not any(message.role == "assistant" and message.text == last.call.reply.text for message in history[-4:]):
        return False
    if node.in_agent is not last.node.in_agent or node.run is not last.node.run:
        return reading.call.request.system == turn.own_models[0].call.request.system
    if any(last.call.start_ns <= use.node.span.start_ns <= reading.call.start_ns for use in unasked):
        return False
    given = [as_text(copy) for copy in node.run.copies("input") if isinstance(copy, str)] if node.run else []
    return any(heard in text for text in given) if given else node.in_agent is None


def _split_off(turn: Stretch, opening: ModelReading) -> Stretch:
    """A span around several turns speaks for none of them, though the agent spans inside it may."""
    node, earlier = opening.node, turn.own_models[-1].node
    if node.run and node.run is not earlier.run:
        at = turn.runs.index(node.run) if node.run in turn.runs else len(turn.runs)
        turn.runs, later = turn.runs[:at], turn.runs[at:]
        return Stretch(node.run.span.start_ns, later)
    apart = node.in_agent is not earlier.in_agent
    turn.runs = [earlier.in_agent] if apart and earlier.in_agent else []
    return Stretch(opening.call.start_ns, [node.in_agent] if apart and node.in_agent else [])


def as_turn(span: Stretch, steps: dict[Use, ToolCall], asked: defaultdict[ModelReading | None, list[Use]]) -> Turn:
    groups: list[tuple[int, list[Step]]]
    groups = [(model.call.start_ns, [model.call, *(steps[use] for use in asked[model])]) for model in span.models]
    groups += [(steps[use].start_ns, [steps[use]]) for use in span.unasked]
    turn = Turn(steps=[step for _, group in sorted(groups, key=lambda group: group[0]) for step in group])
    own = span.own_models
    heard, said = _heard(own[0]) if own else None, _said(own[-1]) if own else None
    questions = (read_question(node, heard) for run in span.runs[:1] for node in _speakers(run))
    turn.input = next((text for text in questions if text and _reached_a_model(text, span.models)), heard or "")
    turn.error = next(filter(None, (read_failure(run)[0] for run in span.runs[-1:])), None)
    if not turn.error:
        answers = (read_answer(node, said) for run in span.runs[-1:] for node in _speakers(run))
        turn.output = next(filter(None, answers), said or "")
    if own and not turn.output:
        turn.error = turn.error or own[-1].call.error
    return turn


def _reached_a_model(question: str, models: list[ModelReading]) -> bool:
    """A span's input of which no model read one word is some object of the framework's, and not what the user said."""
    prompts = [reading.prompt for reading in models[:3] if reading.prompt and not reading.prompt.unrecorded]
    texts = [text for prompt in prompts for text in (*(each.text for each in prompt.messages[-4:]), prompt.system)]
    if not texts or any(question in text for text in texts):
        return True
    read = " ".join(texts).casefold()
    return any(word in read for word in re.findall(r"\w{3,}", question.casefold()) or [""])


def _speakers(run: Node) -> list[Node]:
    """A workflow around one agent may leave the content to it."""
    inner = [child for child in run.children if child.kind == "agent"]
    return [run, *inner] if len(inner) == 1 else [run]


def _added(reading: ModelReading) -> list[Message]:
    return new_messages(reading.prompt.messages) if reading.prompt else []


def _heard(reading: ModelReading) -> str | None:
    asked = next((message for message in reversed(_added(reading)) if message.role == "user"), None)
    return asked.text if asked and not is_unrecorded(asked) else None


def _said(reading: ModelReading) -> str | None:
    reply = reading.call.reply
    if reply is None or reading.reply_damage:
        return None
    structured = (as_text(call.arguments) for call in reply.calls if call.tool in reading.output_tools)
    return next(structured, None if reply.calls else reply.text)
