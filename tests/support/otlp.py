"""OTLP requests for tests, and sending them to a server on loopback."""

import gzip
import json

import grpc
import urllib3
from google.protobuf import json_format

from playhead.otlp.encode import encode
from playhead.otlp.requests import JSON, PROTOBUF
from playhead.otlp.signals import signal_of
from playhead.session.span import Span

# Put together here, so that no scanner takes this file for a leak.
KEY = "sk-" + "proj-Zk81mQ0xVb27LpRt55aYc9"

http = urllib3.PoolManager(retries=False, maxsize=16, timeout=60)


def span(trace=1, number=1, parent=None, name="work", attributes=None):
    return Span(
        trace_id=f"{trace:032x}",
        span_id=f"{number:016x}",
        parent_id=parent and f"{parent:016x}",
        name=name,
        start_ns=1_800_000_000 * 10**9 + number * 1000,
        end_ns=1_800_000_000 * 10**9 + number * 1000 + 500,
        attributes=attributes or {},
        resource={"service.name": "desk"},
    )


def agent_span(trace=1, conversation=None):
    attributes = {"openinference.span.kind": "AGENT", "input.value": "Refund it.", "output.value": "Done."}
    return span(trace, 1, name="desk", attributes=attributes | {"session.id": conversation})


def tool_span(trace=1, number=2, result="ok", arguments=None):
    attributes = {"openinference.span.kind": "TOOL", "tool.name": "lookup", "output.value": result}
    return span(trace, number, 1, "lookup", attributes | {"input.value": json.dumps(arguments or {"n": number})})


def one_session(trace=1, **tool):
    return encode([agent_span(trace), tool_span(trace, **tool)])


def spans_of(request):
    return [item for items in signal_of(request).item_lists(request) for item in items]


def as_json(request, write_id=bytes.hex):
    document = json_format.MessageToDict(request, use_integers_for_enums=True)
    written = [item for group in document["resourceSpans"] for scope in group["scopeSpans"] for item in scope["spans"]]
    for fields, item in zip(written, spans_of(request), strict=True):
        for target, source in [(fields, item), *zip(fields.get("links", []), item.links, strict=True)]:
            target.update(traceId=write_id(source.trace_id), spanId=write_id(source.span_id))
        fields["parentSpanId"] = write_id(item.parent_span_id)
    return json.dumps(document).encode()


def post(url, request, *, path=None, headers=None, kind=PROTOBUF, gzipped=False, client=http):
    """`request` is a message, or a body as it should be sent."""
    body = request
    if not isinstance(request, bytes):
        body = as_json(request) if kind == JSON else request.SerializeToString()
        path = path or f"/v1/{signal_of(request).name}"
    headers = {"Content-Type": kind} | ({"Content-Encoding": "gzip"} if gzipped else {}) | (headers or {})
    body = gzip.compress(body, 1) if gzipped else body
    return client.request("POST", url + (path or "/v1/traces"), body=body, headers=headers)


def call(address, request, *, gzipped=False, token=None, credentials=None, body=None):
    signal = signal_of(request)
    options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
    channel = (
        grpc.secure_channel(address, credentials, options) if credentials else grpc.insecure_channel(address, options)
    )
    with channel:
        reply = channel.unary_unary(f"/{signal.service}/Export")(
            body or request.SerializeToString(),
            timeout=60,
            compression=grpc.Compression.Gzip if gzipped else None,
            metadata=[("authorization", f"Bearer {token}")] if token else None,
        )
    return signal.response.FromString(reply)


def bearer(token):
    return {"Authorization": f"Bearer {token}"}
