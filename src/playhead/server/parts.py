"""What the server is made of. A feature adds its routes or its job here."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

from playhead.server import api, health, otlp_http, pages
from playhead.server.jobs import assembling, evaluating, expiring, forwarding
from playhead.server.services import Services

# A handler finds `request.app[SERVICES]`, and begins with `await services.access.require(secret, scope)`.
ROUTES = [health.routes, otlp_http.routes, api.routes, *pages.ROUTES]

# Each is entered before the ports open, and left after the last request is answered.
JOBS: list[Callable[[Services], AbstractAsyncContextManager[object]]] = [
    assembling,
    expiring,
    forwarding,
    evaluating,
]
