"""`agent: recorded`: Playhead runs the loop itself, from the recorded prompt, tools and turns."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager
from functools import partial

from msgspec.structs import replace

from playhead.experiment.file import Experiment
from playhead.protocols import Reply
from playhead.protocols.content import as_object
from playhead.protocols.params import CONTINUATIONS, PROVIDER_PARAMS, is_default
from playhead.session.cases import Case
from playhead.session.differences import child_pointer
from playhead.session.errors import PlayheadError
from playhead.session.jsontext import Json, as_text
from playhead.session.messages import Message, ModelRequest, ToolDefinition, ToolRequest
from playhead.session.model import ModelCall, Session, Turn
from playhead.session.replay import Replay
from playhead.sidecar.model.live import check_spend
from playhead.sidecar.model.replies import NoReplyError
from playhead.sidecar.stage import Stage
from playhead.sidecar.take import Take
from playhead.tape.tools import Call

_JSON_TYPES = {bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}


@asynccontextmanager
async def open_recorded(
    experiment: Experiment, cases: Sequence[Case], history: Sequence[Session], fingerprints: Mapping[str, Sequence[str]]
) -> AsyncIterator["RecordedAgent"]:
    async with aclosing(Stage(experiment, cases, history)) as stage:
        yield RecordedAgent(stage)


class RecordedAgent:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage

    async def replay(self, case: Case) -> Replay:
        take = Take(self._stage, case)
        try:
            async with asyncio.timeout(self._stage.experiment.timeout):
                await _Loop(take).run()
        except TimeoutError:
            take.stop("failed", f"it timed out after {self._stage.experiment.timeout:g} s")
        except NoReplyError as error:
            take.stop("failed", str(error))
        except PlayheadError as error:
            take.stop("unjudged", str(error))
        replay = take.finish()
        if self._stage.error:
            raise self._stage.error
        return replay


class _Loop:
    def __init__(self, take: Take) -> None:
        self._take = take
        self._recording = take.case.session
        self._first = next(iter(self._recording.model_calls), ModelCall())
        opening = self._first.request.messages or []
        asked = max((at for at, message in enumerate(opening) if message.role == "user"), default=len(opening))
        self._messages = opening[:asked]  # examples, or turns from before the recording

    async def run(self) -> None:
        for number, text in enumerate(self._take.journal.inputs):
            turn = self._take.journal.begin_turn()
            recorded = self._recording.turns[number] if number < len(self._recording.turns) else Turn()
            self._messages += self._questions(text, recorded)
            if recorded.model_calls or text != recorded.input or not self._take.case.recorded:
                turn.output = self._take.stage.masker.text(await self._answer(recorded))
            else:
                turn.output = recorded.output

    def _questions(self, text: str, recorded: Turn) -> list[Message]:
        """As the model read it, with whatever the agent had put around the user's words."""
        read = (recorded.model_calls[0].request.messages or [])[-1:] if recorded.model_calls else []
        if read and read[0].role == "user" and recorded.input in read[0].text:
            return [replace(read[0], text=read[0].text.replace(recorded.input, text) if recorded.input else text)]
        return [Message("user", text)] if text else []

    async def _answer(self, recorded: Turn) -> str:
        take, calls = self._take, recorded.model_calls
        live_at_start, step = take.replay.live_model_calls, 0
        while take.replay.live_model_calls - live_at_start < take.experiment.live.max_steps:
            request, overridden = self._request(calls[min(step, len(calls) - 1)] if calls else self._first)
            take.offer(request.tools or ())
            reply = await take.boundary.replies.to(request, partial(self._ask, request), overridden=overridden)
            self._messages.append(message := reply.message)
            if not message.calls:
                return message.text
            step += 1
            if (last := step == len(calls) and not take.replay.live_model_calls) and not recorded.tool_calls[-1:]:
                return as_text(message.calls[0].arguments)  # structured output
            self._messages += [await self._call(call) for call in message.calls]
            if last:
                return recorded.output
        raise NoReplyError(f"the model was still calling tools after {take.experiment.live.max_steps} steps")

    def _request(self, model: ModelCall) -> tuple[ModelRequest, list[str]]:
        override, was = self._take.experiment.override, model.request
        params = {
            name: value
            for name, value in was.params.items()
            if name in PROVIDER_PARAMS and name not in CONTINUATIONS
            if not (was.params_echoed and is_default(name, value, echoed=True))
        }
        request = ModelRequest(
            override.model_for(was.model or model.served_model),
            was.system if override.system_prompt is None else override.system_prompt,
            list(self._messages),
            was.tools,
            {name: value for name, value in (params | override.params).items() if value is not None},
        )
        changed = [child_pointer("/params", name) for name in override.params]
        changed += ["/model"] if request.model != (was.model or model.served_model) else []
        return request, changed + (["/system"] if request.system != was.system else [])

    async def _ask(self, request: ModelRequest) -> Reply:
        if not request.model:
            raise PlayheadError("a live model is needed, and the recording names none. Set `override.model`")
        if request.tools is None and self._take.stage.library.cohort.entries:
            self._take.note("The recording holds no definitions of its tools, so they were inferred from its calls.")
            request = replace(request, tools=_inferred_tools(self._take.stage))
        check_spend(self._take.stage)
        return await self._take.stage.upstream.complete(request, self._first.provider)

    async def _call(self, call: ToolRequest) -> Message:
        asked = Call(tool=call.tool, arguments=call.arguments, route="boundary", call_id=call.id)
        decision = await self._take.call_tool(asked)
        if decision.action == "run":
            raise PlayheadError(f"the rule for {call.tool} says to run it, but `agent: recorded` has no tools to run")
        self._take.boundary.replies.check_running()
        return decision.step.as_message()


def _inferred_tools(stage: Stage) -> list[ToolDefinition]:
    fields: dict[str, dict[str, Json]] = {}
    for call in (entry.call for entry in stage.library.cohort.entries):
        known = fields.setdefault(call.tool, {})
        for name, value in as_object(call.arguments).items():
            items: dict[str, Json] = {"items": {}} if isinstance(value, list) else {}
            known.setdefault(name, {"type": _JSON_TYPES.get(type(value), "string")} | items)
    return [ToolDefinition(tool, None, {"type": "object", "properties": known}) for tool, known in fields.items()]
