"""A real HTTP API on the port given. Each request adds a line to $TOOL_LOG."""

import asyncio
import os
import random
import sys

from aiohttp import web


@web.middleware
async def logged(request, handler):
    with open(os.environ["TOOL_LOG"], "a") as log:
        print(request.method, request.path, request.headers.get("Authorization"), file=log)
    return await handler(request)


async def order(request):
    if request.match_info["id"] == "A-9999":
        return web.json_response({"detail": "no such order"}, status=404)
    response = web.json_response({"total": 41.5, "order_id": request.match_info["id"], "stock": random.random()})
    response.set_cookie("session", "canary-cookie")
    return response


async def refund(request):
    return web.json_response({"refund_id": f"R-{random.randrange(10**8)}", **await request.json()}, status=201)


async def login(request):
    response = web.json_response({"access_token": "canary-in-gzip-0123456789", "note": "canary-custom"})
    response.enable_compression(force=web.ContentCoding.gzip)
    return response


released = asyncio.Event()


async def stream(request):
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    await response.write(b"data: first\n\n")
    await released.wait()
    await response.write(b"data: last\n\n")
    return response


async def release(request):
    released.set()
    return web.Response(body=b"\xff\x00binary")


app = web.Application(middlewares=[logged])
app.add_routes(
    [
        web.get("/api/orders/{id}", order),
        web.post("/api/refunds", refund),
        web.post("/api/login", login),
        web.get("/api/stream", stream),
        web.get("/api/release", release),
    ]
)
web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), print=None)
