"""The reply to the agent's HTTP request, plain or streamed."""

from aiohttp import web

from playhead.protocols import Protocol
from playhead.protocols.content import Body
from playhead.session.jsontext import dump


class Outlet:
    def __init__(self, request: web.BaseRequest, protocol: Protocol, streams: bool) -> None:
        self._request = request
        self._protocol = protocol
        self._streams = streams
        self._stream: web.StreamResponse | None = None
        self._held: list[Body] = []

    @property
    def has_begun(self) -> bool:
        return self._stream is not None

    async def relay(self, event: Body) -> None:
        """Text goes on as it comes. From the first tool call, events wait until the calls have been checked."""
        self._held.append(event)
        kind = self._protocol.event_kind(event)
        if kind == "text" and all(self._protocol.event_kind(held) != "call" for held in self._held):
            await self._flush()

    async def send(self, response: Body, request: Body) -> web.StreamResponse:
        if not self._streams:
            return web.Response(text=dump(response), content_type="application/json")
        if not self.has_begun:
            self._held = list(self._protocol.write_events(response, request))
        stream = await self._flush()
        await stream.write_eof(self._protocol.last_frame)
        return stream

    async def fail(self, status: int, message: str) -> web.StreamResponse:
        error = self._protocol.write_error(status, message)
        if self._stream is None:
            return web.json_response(error, status=status, headers={"x-should-retry": "false"})
        await self._stream.write_eof(self._protocol.frame({"type": "error"} | error))
        return self._stream

    async def _flush(self) -> web.StreamResponse:
        if self._stream is None:
            self._stream = web.StreamResponse(headers={"content-type": "text/event-stream"})
            await self._stream.prepare(self._request)
        held, self._held = self._held, []
        await self._stream.write(b"".join(map(self._protocol.frame, held)))
        return self._stream
