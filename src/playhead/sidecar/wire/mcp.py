"""An MCP server whose tools are answered by the tape, in the handshake and the stateless revisions."""

import base64
from collections.abc import Mapping

from aiohttp import web

from playhead.experiment.wire import McpServer
from playhead.session import jsontext
from playhead.session.jsontext import Json
from playhead.session.model import ToolCall
from playhead.sidecar.stage import Stage
from playhead.sidecar.take import Take
from playhead.sidecar.wire import mcp_results
from playhead.sidecar.wire.passing import NO_REPLAY, wire_name
from playhead.tape.tools import Call

PREFIX = "/mcp"
HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSION = "2026-07-28"
_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_CAPABILITIES: dict[str, Json] = {"capabilities": {"tools": {}}}
_UNCACHED = {"ttlMs": 0, "cacheScope": "private"}
_EMPTY_LISTS = {
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
    "prompts/list": "prompts",
}
PARSE_ERROR, INVALID_REQUEST, UNKNOWN_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
INTERNAL_ERROR, HEADER_MISMATCH, UNSUPPORTED_VERSION = -32603, -32020, -32022


def failure(code: int, message: str, **extra: Json) -> dict[str, Json]:
    return {"error": {"code": code, "message": message} | extra}


def params_of(message: Json) -> dict[str, Json]:
    params = message.get("params") if isinstance(message, dict) else None
    return params if isinstance(params, dict) else {}


def meta_of(message: Json) -> dict[str, Json]:
    meta = params_of(message).get("_meta")
    return meta if isinstance(meta, dict) else {}


def claim(take: Take, name: str) -> None:
    """Only tools that the experiment or the recording puts on this server: a local one would run for real."""
    server = take.experiment.wire.mcp.get(name, McpServer())
    take.claims.wired |= {entry.call.tool for entry in take.stage.library.cohort.entries if entry.call.server == name}
    if server.tools is not None:
        take.claims.wired |= {server.prefix + tool["name"] for tool in _listing(take.stage, take, name)}


async def answer(stage: Stage, take: Take | None, name: str, message: Json, headers: Mapping[str, str]) -> Json:
    """The reply to one JSON-RPC message, or None where none is due. With no take, every tool call is blocked."""
    if not isinstance(message, dict):
        return {"jsonrpc": "2.0", "id": None} | failure(INVALID_REQUEST, "Send one JSON-RPC object; no batches.")
    if "id" not in message or "method" not in message:
        return None
    version = meta_of(message).get(_VERSION_KEY)
    if version not in (None, STATELESS_VERSION):
        supported = {"supported": [STATELESS_VERSION], "requested": version}
        reply = failure(UNSUPPORTED_VERSION, "Unsupported protocol version", data=supported)
    else:
        reply = await _reply(stage, take, name, str(message["method"]), params_of(message), headers)
    if version and "result" in reply:
        reply = {"result": {"resultType": "complete"} | reply["result"]}
    return {"jsonrpc": "2.0", "id": message["id"]} | reply


async def _reply(
    stage: Stage, take: Take | None, name: str, method: str, params: dict[str, Json], headers: Mapping[str, str]
) -> dict[str, Json]:
    match method:
        case "initialize":
            asked = params.get("protocolVersion")
            version = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
            return {
                "result": _CAPABILITIES | {"protocolVersion": version, "serverInfo": {"name": name, "version": "1"}}
            }
        case "server/discover":
            return {"result": _CAPABILITIES | _UNCACHED | {"supportedVersions": [STATELESS_VERSION]}}
        case "ping" | "logging/setLevel":
            return {"result": {}}
        case "tools/list":
            if take:
                claim(take, name)
            return {"result": _UNCACHED | {"tools": _listing(stage, take, name)}}
        case "tools/call" if not isinstance(params.get("name"), str):
            return failure(INVALID_PARAMS, "tools/call needs the tool's `name`.")
        case "tools/call" if take:
            return await _call(take, name, params["name"], params.get("arguments") or {}, headers)
        case "tools/call":
            return mcp_results.reply_for(ToolCall(tool=params["name"], error=NO_REPLAY))
        case _ if method in _EMPTY_LISTS:
            return {"result": _UNCACHED | {_EMPTY_LISTS[method]: []}}
    return failure(UNKNOWN_METHOD, f"Playhead replays tools only, so it has no answer to {method}.")


def _listing(stage: Stage, take: Take | None, name: str) -> list[dict[str, Json]]:
    calls = take.case.session.model_calls if take else []
    return mcp_results.listing(stage, name, [tool for call in calls for tool in call.request.tools or ()])


async def _call(take: Take, name: str, tool: str, arguments: Json, headers: Mapping[str, str]) -> dict[str, Json]:
    server = take.experiment.wire.mcp.get(name, McpServer())
    decision = await take.call_tool(Call(tool=server.prefix + tool, arguments=arguments, route="wire", server=name))
    step = decision.step
    if decision.action == "run":
        from playhead.sidecar.wire.mcp_live import call_live  # the SDK takes half a second to import

        try:
            reply = await call_live(server, take.experiment.folder, tool, arguments, headers)
        except OSError as error:
            take.stop("unjudged", f"{step.tool} could not be passed through to `wire.mcp.{name}`: {error}")
            take.tape.settle(step, error=str(error))
        else:
            take.tape.settle(step, *mcp_results.outcome_of(reply))
            return reply
    reply = mcp_results.reply_for(step)
    return reply if step.wire or step.error is not None else _with_structure(reply, step, take, name, tool)


def _with_structure(reply: dict[str, Json], step: ToolCall, take: Take, name: str, tool: str) -> dict[str, Json]:
    """Clients reject a result with no structured content where the recorded listing promised some."""
    if "structuredContent" in reply["result"]:
        return reply
    promised = any(each["name"] == tool and "outputSchema" in each for each in _listing(take.stage, take, name))
    return {"result": reply["result"] | {"structuredContent": {"result": step.result}}} if promised else reply


async def handle(stage: Stage, take: Take | None, request: web.BaseRequest) -> web.StreamResponse:
    """Streamable HTTP. It answers in JSON, since clients cap the size of an SSE event."""
    if request.method != "POST":
        return web.Response(status=405, headers={"Allow": "POST"})
    try:
        message = jsontext.parse(await request.read())
    except ValueError as error:
        return _respond({"jsonrpc": "2.0", "id": None} | failure(PARSE_ERROR, f"The body is not JSON: {error}"), 400)
    stateless = _VERSION_KEY in meta_of(message)
    if stateless and (header := _mismatched_header(request.headers, message)):
        reply = failure(HEADER_MISMATCH, f"The {header} header does not match the body.")
        return _respond({"jsonrpc": "2.0", "id": message.get("id")} | reply, 400)
    reply = await answer(stage, take, wire_name(request), message, request.headers)
    if reply is None:
        return web.Response(status=202)
    code = reply.get("error", {}).get("code")
    statuses = {INVALID_REQUEST: 400, UNSUPPORTED_VERSION: 400, UNKNOWN_METHOD: 404 if stateless else 200}
    return _respond(reply, statuses.get(code, 200))


def _mismatched_header(headers: Mapping[str, str], message: dict[str, Json]) -> str | None:
    expected = {"MCP-Protocol-Version": meta_of(message)[_VERSION_KEY], "Mcp-Method": message.get("method")}
    if message.get("method") == "tools/call":
        expected["Mcp-Name"] = params_of(message).get("name")
    for header, value in expected.items():
        encoded = f"=?base64?{base64.b64encode(str(value).encode()).decode()}?="
        if headers.get(header, value) not in (value, encoded):
            return header
    return None


def _respond(reply: Json, status: int) -> web.Response:
    return web.Response(text=jsontext.dump(reply), status=status, content_type="application/json")
