"""Probes and metrics. They hold no user's data, and need no token."""

import asyncio

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from playhead.forward.destination import queues_by_signal
from playhead.server.services import SERVICES, Services
from playhead.store import StoreUnavailableError

routes = web.RouteTableDef()


@routes.get("/healthz")
async def alive(_: web.Request) -> web.Response:
    return web.json_response({"status": "ok"})


@routes.get("/readyz")
async def ready(request: web.Request) -> web.Response:
    services = request.app[SERVICES]
    if services.stopping:
        return web.json_response({"status": "stopping"}, status=503)
    try:
        await asyncio.to_thread(services.store.ping)
    except StoreUnavailableError:
        return web.json_response({"status": "store unavailable"}, status=503)
    return web.json_response({"status": "ok"})


@routes.get("/metrics")
async def metrics(request: web.Request) -> web.Response:
    body = await asyncio.to_thread(_scrape, request.app[SERVICES])
    return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_LATEST})


def _scrape(services: Services) -> bytes:
    metrics, store = services.metrics, services.store
    metrics.pending_bytes.set(services.intake.held)
    try:
        metrics.assembly_backlog.set(store.spans.backlog())
        backlog = store.outbox.backlog()
    except StoreUnavailableError:
        metrics.store_up.set(0)
    else:
        metrics.store_up.set(1)
        metrics.forward_backlog.clear()
        configured = {queue: 0 for queues in queues_by_signal(services.settings.forward).values() for queue in queues}
        for queue, count in (configured | backlog).items():
            metrics.forward_backlog.labels(queue).set(count)
    return generate_latest(metrics.registry)
