"""Which provider and protocol a request's path belongs to."""

import re
from urllib.parse import quote, unquote

from aiohttp import web
from msgspec import Struct

from playhead.protocols import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol
from playhead.protocols.base import Provider

_GEMINI = re.compile(r"/models/([^/:]+):(?:stream)?generateContent$", re.IGNORECASE)
_DEPLOYMENT = re.compile(r"/deployments/([^/]+)/")
_ENDINGS = {"/chat/completions": CHAT, "/responses": RESPONSES, "/messages": ANTHROPIC}
# These run no tool and keep nothing, so they go to the provider as they are.
_HARMLESS = re.compile(r"(/embeddings|/moderations|/count_tokens|/input_tokens|:countTokens|[eE]mbedContents?)$")
_NOT_PASSED_ON = {"host", "content-length", "content-encoding", "accept-encoding", "connection", "transfer-encoding"}
_CONTEXT = {"baggage", "traceparent", "tracestate"}


class Endpoint(Struct):
    provider: Provider
    path: str  # below the provider's base URL, with its query
    headers: dict[str, str]
    protocol: Protocol | None = None
    model: str | None = None  # where the path names it
    streams: bool = False  # where the path says so
    is_harmless: bool = False

    def path_for(self, model: str | None) -> str:
        if self.model and model:
            return self.path.replace(f"/{quote(self.model)}", f"/{quote(model, safe='')}", 1)
        return self.path


def endpoint_of(request: web.BaseRequest, prefix: str = "") -> Endpoint:
    path = request.rel_url.raw_path.removeprefix(prefix)
    gemini, deployment = _GEMINI.search(path), _DEPLOYMENT.search(path)
    protocol = GEMINI if gemini else next((found for end, found in _ENDINGS.items() if path.endswith(end)), None)
    provider: Provider = "openai"
    if path.startswith("/openai/"):
        provider = "azure"
    elif gemini or path.startswith(("/v1beta", "/v1alpha")):
        provider = "gemini"
    elif protocol is ANTHROPIC or "anthropic-version" in request.headers:
        provider, path = "anthropic", "/v1" + path.removeprefix("/v1")
    else:
        path = path.removeprefix("/v1")
    query = request.rel_url.without_query_params("key").raw_query_string
    named = gemini or deployment
    return Endpoint(
        provider,
        f"{path}?{query}" if query else path,
        {name: value for name, value in request.headers.items() if name.lower() not in _NOT_PASSED_ON | _CONTEXT},
        protocol if request.method == "POST" and "/threads/" not in path else None,
        unquote(named[1]) if named else None,
        ":streamGenerateContent" in path,
        bool(_HARMLESS.search(path)) or (request.method == "GET" and "/models" in path),
    )
