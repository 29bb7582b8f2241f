"""One replay of one case."""

import asyncio
from collections.abc import Iterable, Sequence

from playhead.session.cases import Case
from playhead.session.errors import PlayheadError
from playhead.session.messages import ToolDefinition
from playhead.session.model import ToolCall
from playhead.session.replay import Miss, Replay, Status
from playhead.sidecar.claims import Claims
from playhead.sidecar.invent import invent_result
from playhead.sidecar.model import Boundary
from playhead.sidecar.stage import Stage
from playhead.tape.journal import Journal
from playhead.tape.tools import Call, Decision, Tape


class Take:
    """`replay` is the outcome so far: the boundary, the fence and the runner add what they learn to it.

    Once `stopped` is set the outcome is decided. Model requests are refused and no tool may run, so the agent
    usually ends by itself; the runner gives it a moment to, and then ends it.
    """

    def __init__(self, stage: Stage, case: Case, fingerprints: Sequence[str] = ()) -> None:
        self.stage = stage
        self.experiment = stage.experiment
        self.case = case
        self.fingerprints = fingerprints  # of the promoted baseline's model requests
        self.journal = Journal(case.session, self._inputs())
        self.tape = Tape(case.session, self.journal, stage.library)
        self.claims = Claims(self.experiment.wire.claimed_tools)
        self.stopped = asyncio.Event()
        self.replay = Replay(status="completed", session=case.session, misses=self.tape.misses)
        self.running: list[ToolCall] = []  # calls that the agent was told to run, by ticket
        self.boundary = Boundary(self)
        stage.takes.add(self)

    def _inputs(self) -> list[str]:
        """The user's turns. One overriding text replaces the first; a list replaces them all."""
        recorded, given = [turn.input for turn in self.case.session.turns], self.experiment.override.input
        return [given, *recorded[1:]] if isinstance(given, str) else given or recorded

    def offer(self, tools: Iterable[ToolDefinition]) -> None:
        """Note the tools of a model request."""
        for tool in tools:
            self.tape.definitions[tool.name] = tool
            self.stage.known_tools.add(tool.name)

    async def call_tool(self, call: Call) -> Decision:
        """Every transport asks here. The action is never "invent"; after "run", give the result to `tape.settle`."""
        self.stage.known_tools.add(call.tool)
        self.stage.check_tool_names()
        if call.route != "boundary" and (request := self.claims.account_for(call.tool, call.call_id)):
            call.call_id = call.call_id or request.id
        decision = self.tape.decide(call)
        if decision.action in ("run", "invent") and self.stopped.is_set():
            return _blocked(decision, f"the replay is over: {self.replay.reason}")
        if decision.step.source in ("live", "llm"):
            self.replay.deterministic = False
        if decision.action == "invent":
            try:
                return await invent_result(self, decision.step)
            except PlayheadError as error:
                self.stop("unjudged", f"no result could be invented for {call.tool}: {error}")
                return _blocked(decision, str(error))
        if decision.action == "block" and (miss := decision.miss):
            self.stop_at(miss)
        return decision

    def note(self, text: str) -> None:
        if text not in self.replay.notes:
            self.replay.notes.append(text)

    def stop(self, status: Status, reason: str | None = None) -> None:
        """The first cause stands: a crash that follows a blocked call is still a divergence."""
        if not self.stopped.is_set():
            self.replay.status, self.replay.reason = status, reason and self.stage.masker.text(reason)
            self.stopped.set()

    def stop_at(self, miss: Miss) -> None:
        self.stop("unjudged" if miss.reason == "unservable" else "diverged", f"blocked {miss.message}")

    def finish(self) -> Replay:
        """Call `stop` first if the agent failed."""
        self.boundary.replies.finish()
        if self.tape.definitions:
            self.stage.check_tool_names()
        self.stop("completed")
        self.stage.takes.discard(self)
        replay = self.replay
        replay.session, replay.unused = self.journal.session(), self.tape.unused()
        replay.session.status = "ok" if replay.status == "completed" else "error"
        replay.seconds = replay.session.seconds
        return replay


def _blocked(decision: Decision, why: str) -> Decision:
    step = decision.step
    step.error, step.source = f"Playhead blocked {step.tool}: {why}", "blocked"
    return Decision("block", step)
