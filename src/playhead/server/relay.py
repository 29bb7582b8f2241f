"""Live model calls for replay pods, which can reach nothing but this server and never hold the provider's key."""

from aiohttp import web

from playhead.server.access import secret_in
from playhead.server.services import SERVICES
from playhead.session.errors import NotFoundError
from playhead.sidecar.model.endpoints import endpoint_of
from playhead.upstream import UpstreamError

PREFIX = "/relay"
routes = web.RouteTableDef()


@routes.post(PREFIX + "/{path:.+}")
async def relay(request: web.Request) -> web.StreamResponse:
    services = request.app[SERVICES]
    await services.access.require(secret_in(request.headers), "write")
    endpoint = endpoint_of(request, PREFIX)
    if not (endpoint.protocol or endpoint.is_harmless) or ".." in request.path:
        raise NotFoundError("Only model and embedding requests are relayed.")
    body = await request.clone(client_max_size=services.settings.max_request_mib << 20).read()
    reply = web.StreamResponse()
    try:
        async with services.upstream.open(endpoint.provider, "POST", endpoint.path, body, endpoint.headers) as answer:
            reply.content_type = answer.content_type
            await reply.prepare(request)
            async for chunk in answer.content.iter_any():
                await reply.write(chunk)
    except UpstreamError as error:
        if not reply.prepared:  # the server has retried already
            failure = {"error": {"message": f"the Playhead server says: {error}"}}
            return web.json_response(failure, status=502, headers={"x-should-retry": "false"})
    return reply
