"""An HTTP API whose requests are answered by the tape."""

import aiohttp
from aiohttp import web

from playhead.experiment.wire import HttpApi
from playhead.session.model import ToolCall
from playhead.sidecar.take import Take
from playhead.sidecar.wire import http_calls
from playhead.sidecar.wire.passing import Passed, new_client, pass_through, wire_name
from playhead.tape.tools import Call

PREFIX = "/http/"


async def handle(take: Take, request: web.BaseRequest) -> web.StreamResponse:
    api = take.experiment.wire.http.get(wire_name(request), HttpApi())
    asked, route = await http_calls.read_call(api, request, take.stage.masker)
    recorded = [entry.call for entry in take.stage.library.cohort.of_tool(asked.tool)]
    arguments = http_calls.typed_like(asked.arguments, recorded) if route else asked.arguments
    decision = await take.call_tool(Call(tool=asked.tool, arguments=arguments, route="wire", server=asked.server))
    if decision.action == "run":
        return await _pass(take, api, request, decision.step)
    return http_calls.response_for(decision.step, route)


async def _pass(take: Take, api: HttpApi, request: web.BaseRequest, step: ToolCall) -> web.StreamResponse:
    def settle(passed: Passed) -> None:
        live = ToolCall(tool=step.tool)
        http_calls.record_reply(live, passed)
        take.tape.settle(step, live.result, live.error)

    try:
        if not api.url:
            raise aiohttp.ClientError("give the real API's `url` there")
        async with new_client() as client:
            return await pass_through(client, api.url, request, settle)
    except aiohttp.ClientError as error:
        reason = f"{step.tool} could not be passed through to `wire.http.{step.server}`: {error}"
        take.stop("unjudged", reason)
        take.tape.settle(step, error=reason)
        return http_calls.error_response(reason, 502)
