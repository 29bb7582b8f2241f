"""Which transport a request to the sidecar belongs to."""

from aiohttp import web

from playhead.sidecar import tools
from playhead.sidecar.take import Take
from playhead.sidecar.wire import http, mcp


async def dispatch(take: Take, request: web.BaseRequest) -> web.StreamResponse:
    """Everything but OTLP, which the listener takes first."""
    try:
        if request.path.startswith(tools.PREFIX):
            return await tools.handle(take, request)
        if request.path.startswith(mcp.PREFIX):
            return await mcp.handle(take.stage, take, request)
        if request.path.startswith(http.PREFIX):
            return await http.handle(take, request)
        return await take.boundary.handle(request)
    except (web.HTTPException, ConnectionError):
        raise
    except Exception as error:
        # Playhead's own fault must never read as the agent's.
        take.stop("unjudged", f"the sidecar failed on {request.path}: {error!r}")
        raise
