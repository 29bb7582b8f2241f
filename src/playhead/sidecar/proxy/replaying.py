"""The proxy in front of a service under replay: each request goes to its replay, and any other is blocked."""

from aiohttp import web

from playhead.session import jsontext
from playhead.sidecar import routes
from playhead.sidecar.proxy import control
from playhead.sidecar.proxy.switchboard import BAGGAGE_KEY, Switchboard
from playhead.sidecar.stage import Stage
from playhead.sidecar.wire import mcp
from playhead.sidecar.wire.context import read_context
from playhead.sidecar.wire.http_calls import error_response
from playhead.sidecar.wire.passing import NO_REPLAY, wire_name

_OTLP_PATHS = ("/v1/traces", "/v1/logs", "/v1/metrics")


class ReplayingProxy:
    def __init__(self, standing: Stage) -> None:
        self._switchboard = Switchboard()
        self.control = control.Control(standing, self._switchboard)

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.path.startswith(control.PREFIX):
            return await self.control.handle(request)
        if request.path in _OTLP_PATHS:  # dropped, so that a replay never counts as production
            await request.read()
            return web.Response(text="{}" if "json" in request.content_type else "", content_type=request.content_type)
        is_mcp = request.path.startswith(mcp.PREFIX)
        message = jsontext.parse_or_text((await request.read()).decode(errors="replace")) if is_mcp else None
        method = message.get("method") if isinstance(message, dict) else None
        replay_id = read_context(request.headers.items(), mcp.meta_of(message)).baggage.get(BAGGAGE_KEY)
        if method == "tools/list":
            self._note_listing(wire_name(request))
        if not is_mcp or method == "tools/call":
            self._switchboard.count(replay_id)
        if line := self._switchboard.find(replay_id):
            return await routes.dispatch(line.take, request)
        if is_mcp:
            return await mcp.handle(self.control.latest_stage, None, request)
        return error_response(NO_REPLAY, 403)

    def _note_listing(self, name: str) -> None:
        """A service lists a server's tools once, and then calls them for every case."""
        self.control.listed.add(name)
        for line in self._switchboard.lines.values():
            mcp.claim(line.take, name)
