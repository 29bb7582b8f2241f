"""HTTP requests and replies, to and from tool calls."""

import base64
from urllib.parse import parse_qsl, unquote

from aiohttp import web

from playhead.experiment.wire import HttpApi, HttpRoute
from playhead.secrets import Masker
from playhead.session import jsontext
from playhead.session.differences import at_pointer
from playhead.session.jsontext import Json
from playhead.session.model import ToolCall
from playhead.sidecar.wire.passing import Passed, rest_of, wire_name

# All that is kept of a reply's headers, so that no cookie or token can be.
_KEPT_HEADERS = ("content-type", "location", "link", "etag", "last-modified", "retry-after")


async def read_call(api: HttpApi, request: web.BaseRequest, masker: Masker) -> tuple[ToolCall, HttpRoute | None]:
    """A request that no route names is a call of NAME.METHOD, with its path, query and body as arguments."""
    name, path = wire_name(request), rest_of(request) or "/"
    query = _fields(masker.text(f"?{request.rel_url.raw_query_string}")[1:])
    body = _body(await request.read(), request.content_type)
    for route in api.routes:
        if (from_path := _match(route, request.method, path)) is not None:
            from_body = _arguments_in(body, route)
            if all(part.keys().isdisjoint(from_path) for part in (query, from_body)) and not query.keys() & from_body:
                return ToolCall(tool=route.tool, arguments=from_path | query | from_body, server=name), route
            # Merging would hide one of two equally named values from the match.
            arguments = from_path | {"query": query, "body": from_body}
            return ToolCall(tool=route.tool, arguments=arguments, server=name), route
    given = {"path": unquote(path), "query": query or None, "body": body}
    arguments = {key: value for key, value in given.items() if value is not None}
    return ToolCall(tool=f"{name}.{request.method.lower()}", arguments=arguments, server=name), None


def _match(route: HttpRoute, method: str, path: str) -> dict[str, Json] | None:
    wanted, template = route.request.split(" ")
    expected, parts = template.strip("/").split("/"), [unquote(part) for part in path.strip("/").split("/")]
    if wanted != method or len(expected) != len(parts):
        return None
    pairs = list(zip(expected, parts, strict=True))
    if any(name != part for name, part in pairs if not name.startswith("{")):
        return None
    return {name.strip("{}"): part for name, part in pairs if name.startswith("{")}


def _arguments_in(body: Json, route: HttpRoute) -> dict[str, Json]:
    try:
        chosen = at_pointer(body, route.body or "")
    except LookupError:
        chosen = body
    return chosen if isinstance(chosen, dict) else {} if chosen is None else {"body": chosen}


def _fields(encoded: str) -> dict[str, Json]:
    values: dict[str, list[str]] = {}
    for name, value in parse_qsl(encoded, keep_blank_values=True):
        values.setdefault(name, []).append(value)
    return {name: each[0] if len(each) == 1 else each for name, each in values.items()}


def _body(raw: bytes, content_type: str) -> Json:
    try:
        text = raw.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(raw).decode()}
    parsed = jsontext.parse_or_text(text) if text else None
    # curl and urllib label JSON as a form unless told otherwise.
    return _fields(text) if parsed is text and content_type == "application/x-www-form-urlencoded" else parsed


def typed_like(arguments: dict[str, Json], recorded: list[ToolCall]) -> dict[str, Json]:
    """A path or query holds only text, where spans hold the tool's own numbers and booleans."""
    typed = {
        name
        for call in recorded
        if isinstance(call.arguments, dict)
        for name, value in call.arguments.items()
        if isinstance(value, int | float)
    }
    return {
        name: jsontext.parse_or_text(value.lower()) if name in typed and isinstance(value, str) else value
        for name, value in arguments.items()
    }


def record_reply(step: ToolCall, passed: Passed) -> None:
    headers = {name: passed.headers[name] for name in _KEPT_HEADERS if name in passed.headers}
    step.wire = {"status": passed.status, "headers": headers}
    try:
        text = step.wire["body"] = passed.body.decode()
    except UnicodeDecodeError:
        text = step.wire["base64"] = base64.b64encode(passed.body).decode()
    if passed.status < 400:
        step.result = jsontext.parse_or_text(text)
    else:
        step.error = f"HTTP {passed.status}: {text}"


def response_for(step: ToolCall, route: HttpRoute | None) -> web.Response:
    if "status" in (wire := step.wire or {}):
        body = base64.b64decode(wire["base64"]) if "base64" in wire else wire["body"].encode()
        return web.Response(status=wire["status"], headers=wire["headers"], body=body)
    if step.error is not None:
        return error_response(step.error, 403 if step.source == "blocked" else route.error_status if route else 500)
    kind = "text/plain" if isinstance(step.result, str) else "application/json"
    return web.Response(text=jsontext.as_text(step.result), content_type=kind)


def error_response(message: str, status: int) -> web.Response:
    return web.json_response({"error": message}, status=status, headers={"x-should-retry": "false"})
