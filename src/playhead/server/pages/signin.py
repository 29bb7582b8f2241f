"""Signing in with one of the server's tokens."""

import re

from aiohttp import web

from playhead.server.errors import ForbiddenError, UnauthenticatedError
from playhead.server.pages.page import COOKIE, Visit, go_to
from playhead.server.services import SERVICES

routes = web.RouteTableDef()


@routes.get("/signin")
async def form(request: web.Request) -> web.Response:
    return Visit(request).show("signin.html", message=None)


@routes.post("/signin")
async def sign_in(request: web.Request) -> web.Response:
    secret = str((await request.post()).get("token", "")).strip()
    try:
        await request.app[SERVICES].access.require(secret, "read")
    except (UnauthenticatedError, ForbiddenError) as error:
        return Visit(request).show("signin.html", message=str(error))
    wanted = request.query.get("next", "")
    response = web.Response(status=303, headers={"Location": wanted if re.fullmatch(r"/\w[!-~]*", wanted) else "/"})
    is_secure = request.secure or request.headers.get("Origin", "").startswith("https:")
    response.set_cookie(COOKIE, secret, httponly=True, samesite="Lax", secure=is_secure)
    return response


@routes.post("/signout")
async def sign_out(request: web.Request) -> web.Response:
    response = go_to("signin")
    response.del_cookie(COOKIE)
    return response
