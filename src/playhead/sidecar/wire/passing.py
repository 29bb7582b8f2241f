"""Passing a request to a configured upstream, and its reply back as it arrives."""

from collections.abc import Callable, Mapping

import aiohttp
from aiohttp import web
from msgspec import Struct
from yarl import URL

NO_REPLAY = "Playhead blocked this call, because no replay is in progress, or none that it can be told to belong to."
KEPT_BYTES = 32 << 20

# aiohttp inflates bodies in both directions, so their encoding and length no longer hold.
_NOT_PASSED = {
    *("host", "connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "proxy-authorization"),
    *("content-length", "content-encoding", "accept-encoding", "x-playhead-token", "x-playhead-session"),
}


class Passed(Struct):
    status: int
    headers: dict[str, str]  # by lowercase name
    body: bytearray
    whole: bool = False  # False if either side hung up, or the body was too long to keep


def wire_name(request: web.BaseRequest) -> str:
    """The NAME of /mcp/NAME or /http/NAME/…"""
    return [*request.path.split("/"), ""][2] or "default"


def rest_of(request: web.BaseRequest) -> str:
    """The path after /http/NAME, still percent-encoded."""
    return "".join(f"/{part}" for part in request.rel_url.raw_path.split("/")[3:])


def passed_headers(headers: Mapping[str, str]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers.items() if name.lower() not in _NOT_PASSED]


def new_client() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        timeout=aiohttp.ClientTimeout(sock_connect=30),
        cookie_jar=aiohttp.DummyCookieJar(),  # one caller's cookies must not reach another
        skip_auto_headers=["Content-Type", "User-Agent"],
    )


async def pass_through(
    client: aiohttp.ClientSession,
    base: str,
    request: web.BaseRequest,
    done: Callable[[Passed], None],
    on_events: Callable[[bytes], None] | None = None,
) -> web.StreamResponse:
    """Raise aiohttp.ClientError if there is no reply.

    `done` is called before the caller sees the reply's end, and `on_events` before it sees each part of an SSE reply.
    """
    if ".." in request.path.replace("\\", "/").split("/"):
        raise web.HTTPBadRequest(text="A path with `..` could leave the configured upstream.")
    configured, rest = URL(base), rest_of(request)
    path = configured.raw_path.rstrip("/") + rest if rest else configured.raw_path
    query = "&".join(filter(None, [configured.raw_query_string, request.rel_url.raw_query_string]))
    url = configured.join(URL.build(path="/" + path.lstrip("/"), query_string=query, encoded=True))
    headers, body = passed_headers(request.headers), await request.read()
    async with client.request(request.method, url, headers=headers, data=body or None, allow_redirects=False) as reply:
        passed = Passed(reply.status, {name.lower(): value for name, value in reply.headers.items()}, bytearray())
        response = web.StreamResponse(status=reply.status, headers=passed_headers(reply.headers))
        try:
            await response.prepare(request)
            async for chunk in reply.content.iter_any():
                if on_events and reply.content_type == "text/event-stream":
                    on_events(chunk)
                elif len(passed.body) <= KEPT_BYTES:
                    passed.body += chunk
                await response.write(chunk)
            passed.whole = len(passed.body) <= KEPT_BYTES
        except (aiohttp.ClientError, ConnectionError):
            if request.transport:
                request.transport.close()  # a reply that was cut must not look complete
        finally:
            done(passed)
        return response
