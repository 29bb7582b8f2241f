"""Recording HTTP APIs, and MCP servers that speak Streamable HTTP."""

import time

import aiohttp
from aiohttp import web

from playhead.experiment.wire import HttpApi, Wire
from playhead.protocols.sse import EventReader
from playhead.session import jsontext
from playhead.sidecar.record.mcp_tap import Exchanges, McpTap
from playhead.sidecar.record.recorder import Recorder
from playhead.sidecar.wire import http, http_calls, mcp
from playhead.sidecar.wire.context import read_context
from playhead.sidecar.wire.passing import Passed, pass_through, wire_name


class RecordingProxy:
    def __init__(self, wire: Wire, recorder: Recorder, client: aiohttp.ClientSession) -> None:
        self._wire = wire
        self._recorder = recorder
        self._client = client
        self._taps = {name: McpTap(recorder, name, server) for name, server in wire.mcp.items()}

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        name = wire_name(request)
        api, server = self._wire.http.get(name), self._wire.mcp.get(name)
        try:
            if request.path.startswith(http.PREFIX) and api and api.url:
                return await self._http(api, api.url, request)
            if request.path.startswith(mcp.PREFIX) and server and server.url:
                return await self._mcp(self._taps[name], server.url, request)
        except aiohttp.ClientError as error:
            return http_calls.error_response(self._recorder.masker.text(f"{name} can't be reached: {error}"), 502)
        served = ", ".join(self._wire.addresses("", upstream_only=True))
        return http_calls.error_response(f"This proxy records, and passes on only {served}.", 404)

    async def _http(self, api: HttpApi, url: str, request: web.BaseRequest) -> web.StreamResponse:
        call, _ = await http_calls.read_call(api, request, self._recorder.masker)
        call.start_ns = time.time_ns()

        def record(passed: Passed) -> None:
            if passed.whole:
                http_calls.record_reply(call, passed)
            else:
                call.unservable = "the reply was cut short"
            self._recorder.record(call, read_context(request.headers.items(), {}))

        return await pass_through(self._client, url, request, record)

    async def _mcp(self, tap: McpTap, url: str, request: web.BaseRequest) -> web.StreamResponse:
        exchanges = Exchanges(tap, request.headers.items(), request.headers.get("Mcp-Session-Id"))
        exchanges.from_client(jsontext.parse_or_text((await request.read()).decode(errors="replace")))
        events = EventReader()

        def read_events(chunk: bytes) -> None:
            """As they come, since a server may keep the stream open after its reply."""
            for _, data in events.feed(chunk):
                exchanges.from_server(jsontext.parse_or_text(data))

        def read_whole(passed: Passed) -> None:
            exchanges.from_server(jsontext.parse_or_text(passed.body.decode(errors="replace")))

        return await pass_through(self._client, url, request, read_whole, read_events)
