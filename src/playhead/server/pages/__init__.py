"""The web interface: pages rendered on the server, from the same store methods that the command line calls."""

from aiohttp import web

from playhead.report.html import STATIC
from playhead.server.pages import cohorts, overview, playground, review, runs, sessions, signin

ROUTES = [
    *(module.routes for module in (signin, overview, sessions, playground, cohorts, runs, review)),
    [web.static("/static", STATIC)],
]
