"""The model boundary: a tool call that nothing has claimed is answered here, and the agent gets only what follows."""

from typing import TYPE_CHECKING

from aiohttp import web

from playhead.protocols import CHAT, RESPONSES, Protocol, Reply
from playhead.protocols.content import Body, as_object, objects
from playhead.session import jsontext
from playhead.session.errors import PlayheadError
from playhead.session.messages import Message
from playhead.sidecar.model.chains import Chains, is_chained
from playhead.sidecar.model.endpoints import Endpoint, endpoint_of
from playhead.sidecar.model.gatekeeper import Gatekeeper
from playhead.sidecar.model.live import Relay, ask_live
from playhead.sidecar.model.outlet import Outlet
from playhead.sidecar.model.overrides import Overrides
from playhead.sidecar.model.replies import NoReplyError, Replies
from playhead.sidecar.model.splice import Handed, LostAnchorError, splice
from playhead.tape.model import Habits

if TYPE_CHECKING:
    from playhead.sidecar.take import Take

_USE_A_HOOK = "Name its tools under `hooks.functions`, or serve them through `wire`, so that the agent sees every step"


class Boundary:
    def __init__(self, take: "Take") -> None:
        self.replies = Replies(take)
        self._take = take
        self._habits = Habits(take.case.session, self.replies.tape.masks)
        self.gatekeeper = Gatekeeper(take, self._habits)
        self._overrides = Overrides(take.experiment.override)
        self._chains = Chains()
        self._handed: list[Handed] = []

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        endpoint, raw = endpoint_of(request), await request.read()
        body = as_object(jsontext.parse_or_text(raw.decode(errors="replace")))
        outlet = Outlet(request, endpoint.protocol or CHAT, endpoint.streams or body.get("stream") is True)
        try:
            self.replies.check_running()
            if endpoint.protocol and body:
                return await self._converse(endpoint, endpoint.protocol, body, outlet)
            return await self._other(request, endpoint, raw, body)
        except NoReplyError as error:
            return await outlet.fail(error.status, str(error))
        except PlayheadError as error:
            self._take.stop("unjudged", str(error))
            return await outlet.fail(400, f"Playhead ended this replay: {error}")

    async def _other(self, request: web.BaseRequest, endpoint: Endpoint, raw: bytes, body: Body) -> web.StreamResponse:
        if request.method == "POST" and request.path.endswith("/conversations"):
            return web.json_response(self._chains.open_conversation(body))
        if request.path.endswith("/traces/ingest"):  # the OpenAI Agents SDK's own tracing
            return web.Response(status=204)
        if not endpoint.is_harmless:
            raise PlayheadError(f"the agent asked the model provider for {request.path}, which Playhead can't replay")
        upstream = self._take.stage.upstream
        async with upstream.open(endpoint.provider, request.method, endpoint.path, raw, endpoint.headers) as response:
            return web.Response(body=await response.read(), content_type=response.content_type)

    async def _converse(self, endpoint: Endpoint, protocol: Protocol, sent: Body, outlet: Outlet) -> web.StreamResponse:
        take = self._take
        seen = self._chains.expand(sent) if protocol is RESPONSES else sent
        seen = seen | {"model": endpoint.model} if endpoint.model and not seen.get("model") else seen
        own, chained = protocol.read_request(seen), is_chained(sent)
        take.offer(own.tools or ())
        self.gatekeeper.settle(own.messages or [])
        kinds = take.claims.for_request([tool.name for tool in own.tools or () if not tool.hosted])
        body, overridden = self._overrides.apply(protocol, seen)
        body = self._with_hidden_steps(protocol, body, chained)
        relay = None if "unhooked" in kinds.values() else outlet.relay
        hidden: list[Body] = []
        live_at_start = take.replay.live_model_calls
        while take.replay.live_model_calls - live_at_start < take.experiment.live.max_steps:
            response, message = await self._step(endpoint, protocol, body, relay, chained, overridden)
            answers = [await self.gatekeeper.answer(call, kinds.get(call.tool)) for call in message.calls]
            self.replies.check_running()
            pairs = list(zip(message.calls, answers, strict=True))
            results = [protocol.write_result(call, answer) for call, answer in pairs if answer]
            if results and outlet.has_begun:
                raise PlayheadError("the model called a tool that it was not offered, after its stream had begun")
            if not results or None in answers:
                given = Message("assistant", message.text, [call for call, answer in pairs if not answer])
                whole = protocol.reply_items(response) if results else None
                self._handed.append(Handed(protocol, given, (own.messages or [])[-1:], hidden, whole, results))
                response = protocol.keep_calls(response, (not answer for answer in answers)) if results else response
                if protocol is RESPONSES:
                    self._chains.keep(sent, seen, response)
                self._note_answer(given)
                return await outlet.send(response, sent)
            steps = protocol.reply_items(response) + protocol.group_results(results)
            hidden, body = hidden + steps, body | {protocol.history_key: protocol.items(body) + steps}
            if self._habits.relaxes_choice:
                body = protocol.with_param(body, "tool_choice", None)
        take.stop("failed", f"the model was still calling tools after {take.experiment.live.max_steps} steps")
        raise NoReplyError("Playhead ended this replay: it reached `live.max_steps`")

    async def _step(
        self,
        endpoint: Endpoint,
        protocol: Protocol,
        body: Body,
        relay: Relay | None,
        chained: bool,
        overridden: list[str],
    ) -> tuple[Body, Message]:
        live: list[Body] = []

        async def ask() -> Reply:
            live.append(await ask_live(self._take.stage, endpoint, protocol, body, relay))
            return protocol.read_reply(live[0])

        reply = await self.replies.to(protocol.read_request(body), ask, chained=chained, overridden=overridden)
        if (
            live
            and protocol.tools(body)
            and any(len(objects(live[0].get(key))) > 1 for key in ("choices", "candidates"))
        ):
            raise PlayheadError("the agent asks for several choices, and each could hold a tool call. Set `n` to 1")
        return live[0] if live else protocol.write_response(reply, body), reply.message

    def _with_hidden_steps(self, protocol: Protocol, body: Body, chained: bool) -> Body:
        items = protocol.items(body)
        try:
            spliced = splice(protocol, items, self._handed, self._habits.drops_steps and not chained)
        except LostAnchorError:
            lost = "the agent rewrote an answer, so the tool calls that led to it can't be put back in its history"
            raise PlayheadError(f"{lost}. {_USE_A_HOOK}") from None
        if len(spliced) == len(items):
            return body
        whole = body | {protocol.history_key: spliced}
        if self._habits.trims and not self.replies.tape.fits(protocol.read_request(whole), chained=chained):
            raise PlayheadError(f"the agent trims its history, and can't trim steps that it never saw. {_USE_A_HOOK}")
        return whole

    def _note_answer(self, given: Message) -> None:
        structured = [call for call in given.calls if call.tool in self.gatekeeper.steering]
        if structured or not given.calls:
            text = jsontext.as_text(structured[0].arguments) if structured else given.text
            self._take.journal.turn.output = self._take.stage.masker.text(text)
