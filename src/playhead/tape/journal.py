"""What happened in one replay, in order. The replay's session is built from it."""

import time

from playhead.session.messages import Usage
from playhead.session.model import Session, Step, Turn


class Journal:
    def __init__(self, recording: Session, inputs: list[str]) -> None:
        self.inputs = inputs
        self.turns: list[Turn] = []
        self._recording = recording
        self._start_ns = time.time_ns()

    @property
    def turn(self) -> Turn:
        """The turn in progress. Set its `output` to each answer that the agent is handed or gives."""
        if not self.turns:
            self.begin_turn()
        return self.turns[-1]

    def begin_turn(self) -> Turn:
        index = len(self.turns)
        self.turns.append(Turn(input=self.inputs[index] if index < len(self.inputs) else ""))
        return self.turns[-1]

    def add(self, step: Step) -> None:
        step.start_ns = step.start_ns or time.time_ns()
        step.end_ns = step.end_ns or time.time_ns()
        self.turn.steps.append(step)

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
        calls = session.model_calls
        costs = [call.cost for call in calls if call.cost is not None]
        session.usage = sum((call.usage for call in calls), Usage())
        session.cost = sum(costs) if costs else None
        return session
