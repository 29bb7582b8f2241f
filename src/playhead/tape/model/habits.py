"""What a recording shows the agent doing between model calls, which the sidecar skips when it answers a call itself."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from playhead.session.messages import Message, ModelRequest, new_messages
from playhead.session.model import ModelCall, Session, ToolCall, Turn
from playhead.tape.model.history import continues
from playhead.tape.model.masks import Masks


class Habits:
    def __init__(self, recording: Session, masks: Masks) -> None:
        self._recording = recording
        self._masks = masks

    @cached_property
    def suspects(self) -> dict[str, str]:
        """Tools that may be handoffs, sub-agents or structured output, each with the evidence."""
        found = {
            call.tool: "model calls or tools ran inside it" for call in self._recording.tool_calls if call.delegates
        }
        calls = [pair for turn in self._recording.turns for pair in self._evidence(turn)]
        ordinary = {tool for tools, evidence in calls if not evidence for tool in tools}
        for tools, evidence in calls:
            if evidence and not found.keys() & tools:
                found |= dict.fromkeys(sorted(tools - ordinary or tools), evidence)
        return found

    @cached_property
    def unoffered(self) -> set[str]:
        """Tools that the model called although its request didn't offer them."""
        known = (call for call in self._recording.model_calls if call.reply and call.request.tools is not None)
        return {asked.tool for c in known if c.reply for asked in c.reply.calls if asked.tool not in _names(c.request)}

    @cached_property
    def drops_steps(self) -> bool:
        """Whether only the questions and answers of earlier turns are sent again."""
        return any(_has_steps(earlier) and not _has_steps(later) for earlier, later in self._sequels)

    @cached_property
    def trims(self) -> bool:
        """Whether the agent shortens the history in any other way."""
        for earlier, later in self._sequels:
            kept = earlier if _has_steps(later) else [each for each in earlier if not _has_steps([each])]
            if len(later) < len(kept) + 2:
                return True
        return False

    @cached_property
    def relaxes_choice(self) -> bool:
        """Whether the agent stops forcing a tool call once one has been made."""
        requests = (call.request for call in self._recording.model_calls)
        return any("tool_choice" in a.params and "tool_choice" not in b.params for a, b in pairwise(requests))

    @cached_property
    def _sequels(self) -> list[tuple[list[Message], list[Message]]]:
        """The histories of each two successive requests of one conversation."""
        latest: dict[str | None, ModelCall] = {}
        pairs = []
        for call in self._recording.model_calls:
            if call.reply and call.request.messages and not continues(call.request):
                earlier = latest.get(key := self._prompt(call.request))
                replies = [message for message in call.request.messages if message.role == "assistant"]
                if earlier and earlier.reply and replies and _same_reply(earlier.reply, replies[-1]):
                    pairs.append((earlier.request.messages or [], call.request.messages))
                latest[key] = call
        return pairs

    def _evidence(self, turn: Turn) -> Iterator[tuple[set[str], str | None]]:
        calls = [step for step in turn.steps if isinstance(step, ModelCall) and step.error is None]
        traced = {step.tool for step in turn.steps if isinstance(step, ToolCall) and step.span_id}
        crashed = turn.error or (
            turn is self._recording.turns[-1] and self._recording.status == "error" and not turn.output
        )
        for index, call in enumerate(calls):
            if not call.reply or not call.reply.calls:
                continue
            tools, later = {request.tool for request in call.reply.calls}, calls[index + 1 :]
            if not later:
                yield tools, None if crashed else "the turn ends with it"
                continue
            gap = next((gap for gap, other in enumerate(later) if _answers(other.request, call.reply)), 0)
            sequel = later[gap]
            inside = [
                other for other in later[:gap] if call.end_ns <= other.start_ns and other.end_ns <= sequel.start_ns
            ]
            if inside and not tools <= traced:
                yield tools, "other model calls ran before its result came back"
            else:
                yield tools, self._change(call.request, sequel.request)

    def _change(self, before: ModelRequest, after: ModelRequest) -> str | None:
        if before.tools and after.tools is not None and _names(before) != _names(after):
            return "the tools change after it"
        if None not in (before.system, after.system) and self._prompt(before) != self._prompt(after):
            return "the system prompt changes after it"
        return "the model changes after it" if before.model and after.model and before.model != after.model else None

    def _prompt(self, request: ModelRequest) -> str:
        """A clock or a counter in the prompt doesn't make it another agent's."""
        return re.sub(r"\d+", "", self._masks.ignoring(request.system or ""))


def _names(request: ModelRequest) -> set[str]:
    return {tool.name for tool in request.tools or ()}


def _has_steps(messages: list[Message]) -> bool:
    return any(message.calls or message.role == "tool" for message in messages)


def _same_reply(given: Message, sent_back: Message) -> bool:
    if given.calls:
        return [call.tool for call in given.calls] == [call.tool for call in sent_back.calls]
    return given.text.strip() == sent_back.text.strip()


def _answers(request: ModelRequest, reply: Message) -> bool:
    """Whether a request brings the results of this reply's calls."""
    ids = {call.id for call in reply.calls}
    return any(message.role == "tool" and message.call_id in ids for message in new_messages(request.messages or []))
