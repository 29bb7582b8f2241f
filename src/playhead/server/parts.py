"""What the server is made of. A feature adds its routes or its job here."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

from playhead.server import api, health, otlp_http, pages, relay
from playhead.server.jobs import assembling, evaluating, expiring, forwarding, relaying
from playhead.server.services import Services

# A handler finds `request.app[SERVICES]`, and begins with `await services.access.require(secret, scope)`.
ROUTES = [health.routes, otlp_http.routes, api.routes, relay.routes, *pages.ROUTES]

# Each is entered before the ports open, and left after the last request is answered.
JOBS: list[Callable[[Services], AbstractAsyncContextManager[object]]] = [
    assembling,
    expiring,
    forwarding,
    evaluating,
    relaying,
]
