"""One model call: its reply comes from the recording or the live model, as the tape rules, and is journalled."""

import time
from collections.abc import Awaitable, Callable, Collection
from typing import TYPE_CHECKING

from msgspec.structs import replace

from playhead.protocols import Reply
from playhead.protocols.base import new_id
from playhead.session.errors import PlayheadError
from playhead.session.messages import ModelRequest
from playhead.session.model import ModelCall
from playhead.sidecar.model.live import charge
from playhead.tape.model import ModelTape
from playhead.upstream import UpstreamError

if TYPE_CHECKING:
    from playhead.sidecar.take import Take


class NoReplyError(Exception):
    """The agent gets an HTTP error."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


class Replies:
    def __init__(self, take: "Take") -> None:
        self.tape = ModelTape(take.case.session, take.experiment, take.stage.masker.value, take.fingerprints)
        self._take = take

    async def to(
        self,
        request: ModelRequest,
        live: Callable[[], Awaitable[Reply]],
        *,
        chained: bool = False,
        overridden: Collection[str] = (),
    ) -> Reply:
        """Raise NoReplyError, or PlayheadError for what leaves the case unjudged."""
        take = self._take
        self.check_running()
        masked = self.tape.masks.request(request)
        ruling = self.tape.decide(masked, chained=chained, overridden=overridden)
        take.journal.follow(masked, ruling.entry.turn if ruling.entry else None)
        if ruling.action == "end":
            take.stop("completed")
        elif miss := ruling.miss:
            take.tape.misses.append(miss)
            take.stop_at(miss)
        self.check_running()
        if ruling.entry is None:
            return await self._ask_live(request, masked, live, ruling.why)
        step = replace(ruling.entry.call, request=masked, source="recording", start_ns=0, end_ns=0)
        take.journal.add(step)
        take.replay.recorded_model_calls += 1
        if step.error is not None or step.reply is None:
            raise NoReplyError(ruling.why, 500)
        calls = [replace(call, id=call.id or new_id("call_")) for call in step.reply.calls]
        finish = "tool_calls" if calls else step.finish_reason or "stop"
        return Reply(replace(step.reply, calls=calls), step.usage, step.served_model or request.model, None, finish)

    def check_running(self) -> None:
        if self._take.stopped.is_set():
            raise NoReplyError(f"Playhead ended this replay: {self._take.replay.reason or 'its recording ends here'}")

    def finish(self) -> None:
        replay, tape = self._take.replay, self.tape
        replay.went_live, replay.prompt_differences = tape.went_live, tape.differences
        replay.unchecked, replay.fingerprints = list(tape.unchecked), tape.fingerprints

    async def _ask_live(
        self, request: ModelRequest, masked: ModelRequest, live: Callable[[], Awaitable[Reply]], why: str
    ) -> Reply:
        take, started = self._take, time.time_ns()
        for tool in request.tools or ():
            if tool.hosted and take.tape.rule(tool.name).policy != "passthrough":
                raise PlayheadError(
                    f"the provider would run {tool.name} itself. To allow that, add "
                    f"`tools: {{{tool.name}: {{policy: passthrough}}}}`"
                )
        try:
            reply = await live()
        except UpstreamError as error:
            raise PlayheadError(f"a live model is needed ({why}), but {error}") from None
        take.replay.live_model_calls += 1
        take.replay.deterministic = False
        step = ModelCall(request=masked, reply=self.tape.masks.message(reply.message), source="live", start_ns=started)
        step.served_model, step.finish_reason, step.usage = reply.model, reply.finish_reason, reply.usage
        step.cost = charge(take.stage, request.model or "", reply)
        take.journal.add(step)
        return reply
