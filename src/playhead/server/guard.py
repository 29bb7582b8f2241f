"""Around every HTTP route: refuse other sites' requests, and turn errors into replies."""

from aiohttp import web
from aiohttp.typedefs import Handler

from playhead.loopback import foreign_header, is_loopback
from playhead.server.errors import ForbiddenError, explain_failure, headers_for
from playhead.server.services import SERVICES


@web.middleware
async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    settings = request.app[SERVICES].settings
    try:
        if header := foreign_header(request.headers, settings.allowed_hosts, local=is_loopback(settings.host)):
            raise ForbiddenError(f"The {header} header names another site. If it is yours, add it to `allowed_hosts`.")
        return await handler(request)
    except web.HTTPException:
        raise
    except Exception as error:
        status, message = explain_failure(error)
        return web.json_response({"error": message}, status=status, headers=headers_for(status))
