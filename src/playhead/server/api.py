"""The store's marked methods over HTTP. Arguments are only ever data: no route runs a command or code."""

import asyncio
import inspect
from collections.abc import Iterator
from typing import Any

import msgspec
from aiohttp import web

from playhead.otlp.requests import JSON, inflate
from playhead.server.access import Right, secret_in
from playhead.server.bodies import held_body
from playhead.server.errors import explain_failure
from playhead.server.services import SERVICES, Services
from playhead.session.errors import NotFoundError, UsageError
from playhead.store.calls import API_PREFIX, Call, calls
from playhead.store.codec import encode

CHUNK_BYTES = 2**18

routes = web.RouteTableDef()


@routes.get(API_PREFIX)
async def describe(request: web.Request) -> web.Response:
    await request.app[SERVICES].access.require(secret_in(request.headers), "read")
    return web.json_response([_description(call) for call in calls().values()])


@routes.post(API_PREFIX + "/{area}/{method}")
async def invoke(request: web.Request) -> web.StreamResponse:
    services = request.app[SERVICES]
    call = calls().get((request.match_info["area"], request.match_info["method"]))
    await services.access.require(secret_in(request.headers), _right(call) if call else "read")
    if call is None:
        raise NotFoundError(f"This server has no such call. GET {API_PREFIX} lists those it has.")
    async with held_body(request, services.intake) as body:
        result = await asyncio.to_thread(_run, services, call, body, request.headers.get("Content-Encoding", ""))
    return await _stream(request, iter(result)) if call.streams else web.Response(body=result, content_type=JSON)


def _right(call: Call) -> Right:
    return "admin" if call.area == "tokens" else call.scope


def _description(call: Call) -> dict[str, Any]:
    return {
        "path": call.path,
        "scope": _right(call),
        "summary": inspect.getdoc(call.function),
        "streams": call.streams,
        "arguments": msgspec.json.schema(call.arguments),
    }


def _run(services: Services, call: Call, body: bytes, encoding: str) -> Any:
    try:
        arguments = msgspec.json.decode(inflate(body, encoding, services.intake.limit) or b"{}", type=call.arguments)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise UsageError(f"The body is not this call's arguments: {error}. GET {API_PREFIX} shows them.") from None
    result = call.function(getattr(services.store, call.area), **msgspec.structs.asdict(arguments))
    return result if call.streams else encode(result)


async def _stream(request: web.Request, items: Iterator[Any]) -> web.StreamResponse:
    chunk = await asyncio.to_thread(_next_lines, items)  # a failure this early can still have its own status
    response = web.StreamResponse(headers={"Content-Type": "application/x-ndjson"})
    await response.prepare(request)
    try:
        while chunk:
            await response.write(chunk)
            chunk = await asyncio.to_thread(_next_lines, items)
    except Exception as error:
        if not isinstance(error, ConnectionError):
            explain_failure(error)
        if request.transport:
            request.transport.abort()  # so that half an answer is never taken for a whole one
    return response


def _next_lines(items: Iterator[Any]) -> bytes:
    lines = bytearray()
    for item in items:
        lines += encode(item) + b"\n"
        if len(lines) > CHUNK_BYTES:
            break
    return bytes(lines)
