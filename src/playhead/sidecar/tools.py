"""The tool-call endpoint of proto/playhead/v1/sidecar.proto."""

from collections.abc import Awaitable, Callable
from typing import Any

from aiohttp import web
from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message

from playhead.proto.v1 import sidecar_pb2 as pb
from playhead.session import jsontext
from playhead.sidecar.claims import Kind
from playhead.sidecar.take import Take
from playhead.tape.tools import Call

PREFIX = "/playhead.v1.Sidecar/"
_PROTOBUF = "application/x-protobuf"
_ACTIONS = {"serve": pb.ACTION_SERVE, "raise": pb.ACTION_RAISE, "run": pb.ACTION_RUN, "block": pb.ACTION_BLOCK}


async def _call_tool(take: Take, request: pb.CallToolRequest) -> Message:
    defaults = jsontext.parse(request.defaults_json or "{}")
    if not request.tool or not isinstance(defaults, dict):
        raise ValueError("`tool` is required, and `defaults_json` must hold an object")
    call = Call(
        tool=request.tool,
        arguments=jsontext.parse_or_text(request.arguments_json or "{}"),
        route="hook",
        call_id=request.call_id or None,
        server=request.server or None,
        defaults=defaults,
        control_flow=request.control_flow,
    )
    decision = await take.call_tool(call)
    step = decision.step
    if decision.action == "run":
        take.running.append(step)
        return pb.CallToolResponse(action=pb.ACTION_RUN, ticket=len(take.running))
    return pb.CallToolResponse(
        action=_ACTIONS[decision.action],
        result_json=jsontext.dump(step.result),
        text=step.text,
        error=step.error,
        error_type=step.error_type,
    )


async def _report_result(take: Take, request: pb.ReportResultRequest) -> Message:
    if not 0 < request.ticket <= len(take.running):
        raise ValueError("`ticket` must be one that CallTool gave with ACTION_RUN")
    error = request.error if request.HasField("error") else None
    result = jsontext.parse_or_text(request.result_json or "null")
    take.tape.settle(take.running[request.ticket - 1], result, error, request.error_type)
    return pb.Empty()


async def _claim(take: Take, request: pb.ClaimRequest) -> Message:
    # A name in two lists gets the later, more careful kind.
    kinds: tuple[Kind, ...] = ("control_flow", "hooked", "unhooked")
    take.claims.add({name: kind for kind in kinds for name in getattr(request, kind)})
    return pb.Empty()


async def _decline(take: Take, request: pb.DeclineRequest) -> Message:
    if call := take.claims.account_for(request.tool, request.call_id or None):
        take.boundary.gatekeeper.declined(call)
        take.note(take.stage.masker.text(f"The agent turned down a call of {request.tool}: {request.reason}"))
    return pb.Empty()


_RPCS: dict[str, tuple[type[Message], Callable[[Take, Any], Awaitable[Message]]]] = {
    "CallTool": (pb.CallToolRequest, _call_tool),
    "ReportResult": (pb.ReportResultRequest, _report_result),
    "Claim": (pb.ClaimRequest, _claim),
    "Decline": (pb.DeclineRequest, _decline),
}


async def handle(take: Take, request: web.BaseRequest) -> web.StreamResponse:
    name = request.path.removeprefix(PREFIX)
    if name not in _RPCS:
        return web.json_response({"error": f"There is no rpc {name!r}; use {', '.join(_RPCS)}."}, status=404)
    kind, rpc = _RPCS[name]
    binary = request.content_type == _PROTOBUF
    body = await request.read()
    try:
        answer = await rpc(take, kind.FromString(body) if binary else json_format.ParseDict(_object(body), kind()))
    except (ValueError, DecodeError, json_format.ParseError) as error:
        return web.json_response({"error": f"This is not a {kind.__name__}: {error}"}, status=400)
    if binary:
        return web.Response(body=answer.SerializeToString(), content_type=_PROTOBUF)
    fields = json_format.MessageToDict(
        answer, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )
    return web.Response(text=jsontext.dump(fields), content_type="application/json")


def _object(body: bytes) -> dict[str, jsontext.Json]:
    fields = jsontext.parse(body)
    if not isinstance(fields, dict):
        raise ValueError("the body must be a JSON object")
    return fields
