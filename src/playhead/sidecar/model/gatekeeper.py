"""What becomes of each tool call in a model's reply: the agent gets it, or the sidecar answers it."""

from typing import TYPE_CHECKING

from playhead.session.errors import PlayheadError
from playhead.session.jsontext import parse_or_text
from playhead.session.messages import Message, ToolRequest, new_messages
from playhead.session.model import ToolCall
from playhead.sidecar.claims import Kind
from playhead.tape.model import Habits
from playhead.tape.tools import Call

if TYPE_CHECKING:
    from playhead.sidecar.take import Take


class Gatekeeper:
    def __init__(self, take: "Take", habits: Habits) -> None:
        self.steering: set[str] = set()  # the handoffs, sub-agents and output tools that the agent was given
        self._take = take
        self._habits = habits
        self._unsettled: list[ToolCall] = []  # what the agent does with these shows only in its next request

    async def answer(self, call: ToolRequest, kind: Kind | None) -> Message | None:
        """None hands the call to the agent. A tool that the request didn't offer has no kind."""
        take = self._take
        is_absent = kind is None and take.replay.live_model_calls > 0 and call.tool not in self._habits.unoffered
        if kind == "hooked":
            take.claims.released.append(call)
            return None
        if kind == "control_flow":
            self.steering.add(call.tool)
            if not take.stage.library.cohort.of_tool(call.tool) and call.tool in take.stage.definitions:
                return None  # as in recordings, structured output is the answer, and no step
        elif (evidence := self._habits.suspects.get(call.tool)) and not self._has_own_policy(call.tool):
            raise PlayheadError(
                f"{call.tool} may be a handoff, a sub-agent or structured output, since {evidence}. If it does "
                f"nothing outside the agent, add `tools: {{{call.tool}: {{policy: agent}}}}`. If it is an ordinary "
                "tool, add the same with `policy: history`"
            )
        asked = Call(tool=call.tool, arguments=call.arguments, route="boundary", call_id=call.id)
        asked.control_flow, asked.offered = kind == "control_flow", not is_absent
        decision = await take.call_tool(asked)
        step = decision.step
        if decision.action == "run":
            self._unsettled.append(step)
            return None
        return step.as_message()

    def declined(self, call: ToolRequest) -> None:
        self._unsettled.append(self._take.tape.turned_down(call))

    def settle(self, history: list[Message]) -> None:
        """Note the results that a request brings."""
        results = {message.call_id: message for message in new_messages(history) if message.role == "tool"}
        for step in [step for step in self._unsettled if step.call_id in results]:
            self._unsettled.remove(step)
            if step.result is None and step.error is None:
                self._take.tape.settle(step, parse_or_text(results[step.call_id].text))
        self.check_released([call for call in self._take.claims.released if call.id in results])

    def check_released(self, unaccounted: list[ToolRequest]) -> None:
        if unaccounted:
            self._take.stage.abort(
                PlayheadError(
                    f"A call of {unaccounted[0].tool} was handed to the agent because its hook had claimed it, but "
                    "the hook never asked the sidecar, so the real tool may have run. The run was stopped. "
                    "Name the hook under `hooks.disable`, and the sidecar will answer such calls itself."
                )
            )

    def _has_own_policy(self, tool: str) -> bool:
        named = self._take.experiment.tools.get(tool)
        return bool(named and "policy" in named.model_fields_set) or self._take.tape.rule(tool).policy != "history"
