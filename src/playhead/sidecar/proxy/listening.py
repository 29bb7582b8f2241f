"""The proxy's socket, and who may use it."""

import hmac
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TypeAlias

from aiohttp import web
from yarl import URL

from playhead.loopback import foreign_header, is_loopback
from playhead.session.errors import UsageError
from playhead.sidecar.wire.http_calls import error_response

Handler: TypeAlias = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]

TOKEN_VARIABLE = "PLAYHEAD_PROXY_TOKEN"
TOKEN_HEADER = "X-Playhead-Token"
# A model's client can't easily add a header, but it sends whatever key it is given.
_TOKEN_HEADERS = (TOKEN_HEADER, "Authorization", "x-api-key", "api-key", "x-goog-api-key")
_MAX_BODY = 64 << 20


@asynccontextmanager
async def listening(handler: Handler, host: str, port: int, token: str | None) -> AsyncIterator[str]:
    """Serve until the block ends, and give the URL."""
    if not token and not is_loopback(host):
        raise UsageError(f"{host} can be reached from other machines. Set {TOKEN_VARIABLE} to a secret first.")

    async def guarded(request: web.BaseRequest) -> web.StreamResponse:
        if request.path == "/healthz":
            return web.Response(text="ok")
        if token and not _carries(request, token):
            return error_response(f"Send the proxy's token as the API key, or in {TOKEN_HEADER}.", 401)
        if not token and (header := foreign_header(request.headers)):
            return error_response(f"The {header} header names another site. Set {TOKEN_VARIABLE} to allow that.", 403)
        return await handler(request)

    application = web.Application(client_max_size=_MAX_BODY)
    application.router.add_route("*", "/{path:.*}", guarded)
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=5)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise UsageError(f"Can't listen on {host}:{port}: {error.strerror}. Choose another --port.") from None
        yield str(URL.build(scheme="http", host=host, port=runner.addresses[0][1]))
    finally:
        await runner.cleanup()


def _carries(request: web.BaseRequest, token: str) -> bool:
    given = (request.headers.get(name, "").removeprefix("Bearer ") for name in _TOKEN_HEADERS)
    return any(hmac.compare_digest(value.encode(errors="replace"), token.encode()) for value in given)
