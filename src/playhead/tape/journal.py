"""What happened in one replay, in order. The replay's session is built from it."""

import time
from itertools import takewhile

from playhead.session.messages import ModelRequest, new_messages
from playhead.session.model import ModelCall, Session, Step, ToolCall, Turn


class Journal:
    def __init__(self, recording: Session, inputs: list[str]) -> None:
        self.inputs = inputs
        self.turns: list[Turn] = []
        self._recording = recording
        self._driven = False
        self._start_ns = time.time_ns()

    @property
    def turn(self) -> Turn:
        """The turn in progress. Set its `output` to each answer that the agent is handed or gives."""
        return self.turns[-1] if self.turns else self._next_turn()

    def begin_turn(self) -> Turn:
        """For whoever gives the agent its turns one at a time. Otherwise `follow` works them out."""
        self._driven = True
        return self._next_turn()

    def follow(self, request: ModelRequest, recorded_turn: int | None = None) -> None:
        """Move on to the turn that a model request belongs to: that of its recorded twin, or the one it asks about."""
        if self._driven:
            return
        current = self.turn
        index = self._asked_about(request) if recorded_turn is None else min(recorded_turn, len(self.inputs) - 1)
        if index >= len(self.turns):
            while index >= len(self.turns):
                self._next_turn()
            self._carry_over(current, index)

    def add(self, step: Step) -> None:
        step.start_ns = step.start_ns or time.time_ns()
        step.end_ns = step.end_ns or time.time_ns()
        self.turn.steps.append(step)

    def first_unanswered(self) -> int | None:
        """Counted from 1. A turn that the recording left without an answer needs none."""
        recorded = self._recording.turns
        for index in range(len(self.inputs)):
            was = recorded[index] if index < len(recorded) else Turn()
            turn = self.turns[index] if index < len(self.turns) else Turn()
            if turn.steps and isinstance(last := turn.steps[-1], ToolCall) and was.steps and _is_tool(was.steps[-1]):
                turn.output = turn.output or (last.as_message().text if was.output else "")  # a tool's own answer
            if not turn.output and (was.output or not (was.steps or was.error)):
                return index + 1
        return None

    def reached_the_end(self) -> bool:
        """Whether as many steps were taken as were recorded."""
        return 0 < len(self._recording.steps) == sum(len(turn.steps) for turn in self.turns)

    def session(self) -> Session:
        recording = self._recording
        session = Session(
            id=recording.id,
            agent=recording.agent,
            conversation_id=recording.conversation_id,
            tags=recording.tags,
            attributes=recording.attributes,
            start_ns=self._start_ns,
            end_ns=time.time_ns(),
            turns=self.turns,
        )
        session.add_up()
        return session

    def _next_turn(self) -> Turn:
        index = len(self.turns)
        self.turns.append(Turn(input=self.inputs[index] if index < len(self.inputs) else ""))
        return self.turns[-1]

    def _asked_about(self, request: ModelRequest) -> int:
        index, turn = len(self.turns) - 1, self.turn
        opening = next((step.request for step in turn.steps if isinstance(step, ModelCall)), None)
        question = _question(request)
        if not question or index + 1 >= len(self.inputs) or (opening and not turn.output):
            return index
        upcoming = self.inputs[index + 1]
        if opening is None:  # the agent may answer some turns without a model
            return self.inputs.index(question) if question in self.inputs else index
        same_role = request.system == opening.system
        if upcoming in question and (turn.input not in question or len(upcoming) > len(turn.input) or same_role):
            return index + 1
        if question in self.inputs[index + 2 :] and question != turn.input:
            return self.inputs.index(question, index + 2)
        # An agent that rewords what the user said starts each turn the way that it started this one.
        return index + 1 if same_role and turn.input not in _question(opening) else index

    def _carry_over(self, previous: Turn, index: int) -> None:
        """Tools that code calls at the start of a turn come in before anything shows that the turn has begun."""
        recorded = self._recording.turns[index].steps if index < len(self._recording.turns) else []
        leading = [step.tool for step in takewhile(_is_tool, recorded) if isinstance(step, ToolCall)]
        while previous.steps and isinstance(step := previous.steps[-1], ToolCall) and step.tool in leading:
            leading.remove(step.tool)
            self.turn.steps.insert(0, previous.steps.pop())


def _is_tool(step: Step) -> bool:
    return isinstance(step, ToolCall)


def _question(request: ModelRequest) -> str:
    return "\n".join(message.text for message in new_messages(request.messages or []) if message.role == "user")
