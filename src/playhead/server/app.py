"""The server's life: start the jobs, open the ports, and drain."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

import grpc
from aiohttp import web

from playhead.server.guard import guard
from playhead.server.otlp_grpc import grpc_server
from playhead.server.parts import JOBS, ROUTES
from playhead.server.services import SERVICES, Services
from playhead.server.settings import Settings
from playhead.session.errors import UsageError
from playhead.store import Store


class Addresses(NamedTuple):
    url: str
    grpc_address: str


@asynccontextmanager
async def serving(settings: Settings, store: Store) -> AsyncIterator[Addresses]:
    services = Services(settings, store)
    tls = _tls_context(settings)
    async with AsyncExitStack() as stack:
        for job in JOBS:
            await stack.enter_async_context(job(services))
        stack.push_async_callback(services.intake.close)
        http, rpc = _http_runner(services), grpc_server(services)
        await http.setup()
        stack.push_async_callback(_drain, services, http, rpc)
        http_port = await _listen_for_http(http, settings, tls)
        grpc_port = _listen_for_grpc(rpc, settings)
        await rpc.start()
        url = f"{'https' if tls else 'http'}://{_address(settings.host, http_port)}"
        yield Addresses(url, _address(settings.host, grpc_port))


async def _drain(services: Services, http: web.AppRunner, rpc: grpc.aio.Server) -> None:
    """Take no new request, and answer those that have begun."""
    services.stopping = True
    seconds = services.settings.drain_seconds
    stopped = asyncio.ensure_future(rpc.stop(seconds))
    for site in http.sites:
        await site.stop()
    # aiohttp's own shutdown stops reading, which would strand a body that is still arriving.
    for _ in range(int(seconds / 0.02)):
        if not services.intake.held:
            break
        await asyncio.sleep(0.02)
    await asyncio.gather(http.cleanup(), stopped)


def _http_runner(services: Services) -> web.AppRunner:
    app = web.Application(middlewares=[guard])
    app[SERVICES] = services
    for routes in ROUTES:
        app.add_routes(routes)
    # Ingest inflates a body itself: within the limit, and only when its turn comes.
    return web.AppRunner(app, access_log=None, auto_decompress=False, handler_cancellation=True, shutdown_timeout=2)


async def _listen_for_http(runner: web.AppRunner, settings: Settings, tls: ssl.SSLContext | None) -> int:
    try:
        await web.TCPSite(runner, settings.host, settings.http_port, ssl_context=tls, backlog=1024).start()
    except OSError:
        raise _cannot_listen(settings.host, settings.http_port, "--http-port") from None
    return int(runner.addresses[0][1])


def _listen_for_grpc(server: grpc.aio.Server, settings: Settings) -> int:
    address = _address(settings.host, settings.grpc_port)
    try:
        if settings.tls_key and settings.tls_cert:
            pair = (settings.tls_key.read_bytes(), settings.tls_cert.read_bytes())
            return server.add_secure_port(address, grpc.ssl_server_credentials([pair]))
        return server.add_insecure_port(address)
    except RuntimeError:
        raise _cannot_listen(settings.host, settings.grpc_port, "--grpc-port") from None


def _tls_context(settings: Settings) -> ssl.SSLContext | None:
    if not settings.tls_cert:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
    except OSError as error:
        raise UsageError(
            f"Can't load {settings.tls_cert} and {settings.tls_key}: {error.strerror}. "
            "Give a PEM certificate and its key, with no password."
        ) from None
    return context


def _address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _cannot_listen(host: str, port: int, flag: str) -> UsageError:
    return UsageError(
        f"Can't listen on {_address(host, port)}: it is in use, or is not this machine's address. "
        f"Stop what uses it, or choose another with {flag} or --host."
    )
