"""The sockets of one replay. HTTP and gRPC share a port, since one variable gives exporters of both their address."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

from aiohttp import web

from playhead.sidecar.model.environment import VENDORS
from playhead.sidecar.routes import dispatch
from playhead.sidecar.take import Take
from playhead.sidecar.telemetry import Telemetry

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]
Extra = Callable[[web.BaseRequest], Awaitable[web.StreamResponse | None]]
_LARGEST_REQUEST = 256 * 2**20
_HTTP2 = b"PRI "


@asynccontextmanager
async def listening(
    take: Take,
    telemetry: Telemetry,
    extra: Extra,
    sockets: Sequence[socket.socket],
    relays: Sequence[tuple[socket.socket, tuple[str, int]]],
) -> AsyncIterator[None]:
    """Each of `relays` is a socket inside the fence, and the allowed address that it stands for."""
    loop = asyncio.get_running_loop()
    pumps: set[asyncio.Task[Any]] = set()

    async def handle(request: web.BaseRequest) -> web.StreamResponse:
        for handler in (extra, telemetry.handle):
            if (response := await handler(request)) is not None:
                return response
        if request.path.startswith(VENDORS):
            return web.json_response({}, status=404 if request.method == "GET" else 200)
        return await dispatch(take, request)

    def relay(connect: Callable[[], Awaitable[Streams]]) -> asyncio.StreamReaderProtocol:
        def connected(*near: Any) -> None:
            pumps.add(loop.create_task(_relay(near, connect)))

        return asyncio.StreamReaderProtocol(asyncio.StreamReader(), connected)

    async def to_grpc() -> Streams:
        return await asyncio.open_unix_connection(await telemetry.grpc_socket())

    def to(address: tuple[str, int]) -> Callable[[], asyncio.Protocol]:
        return lambda: relay(lambda: asyncio.open_connection(*address))

    make_request = partial(web.BaseRequest, loop=loop, client_max_size=_LARGEST_REQUEST)
    http = web.Server(handle, request_factory=make_request, access_log=None, handler_cancellation=True)
    servers = [await loop.create_server(lambda: _Sorter(http, lambda: relay(to_grpc)), sock=each) for each in sockets]
    servers += [await loop.create_server(to(address), sock=each) for each, address in relays]
    try:
        yield
    finally:
        for server in servers:
            server.close()
        for pump in pumps:
            pump.cancel()
        http.pre_shutdown()
        await http.shutdown(0.01)
        await telemetry.close()


class _Sorter(asyncio.Protocol):
    def __init__(self, http: Callable[[], asyncio.Protocol], grpc: Callable[[], asyncio.Protocol]) -> None:
        self._http, self._grpc = http, grpc

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        protocol = self._grpc() if data.startswith(_HTTP2) else self._http()
        self._transport.set_protocol(protocol)
        protocol.connection_made(self._transport)
        protocol.data_received(data)


async def _relay(near: Streams, connect: Callable[[], Awaitable[Streams]]) -> None:
    writers = [near[1]]
    try:
        with suppress(OSError):
            far = await connect()
            writers.append(far[1])
            await asyncio.gather(_pump(near[0], far[1]), _pump(far[0], near[1]))
    finally:
        for writer in writers:
            writer.close()


async def _pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while chunk := await reader.read(1 << 16):
            writer.write(chunk)
            await writer.drain()
        writer.write_eof()
