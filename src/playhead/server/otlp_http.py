"""OTLP over HTTP."""

from aiohttp import web
from google.rpc.status_pb2 import Status

from playhead.otlp.requests import encode_reply
from playhead.otlp.signals import SIGNALS
from playhead.server.access import secret_in
from playhead.server.bodies import held_body
from playhead.server.errors import explain_failure, headers_for
from playhead.server.intake import Parcel
from playhead.server.otlp_grpc import grpc_code
from playhead.server.services import SERVICES
from playhead.store.calls import IMPORT_PREFIX

routes = web.RouteTableDef()


# Vendors' SDKs put their own prefix first, such as Langfuse's /api/public/otel.
@routes.post("/{prefix:(?:.*/)?}v1/{signal:traces|logs|metrics}{slash:/?}")
async def export(request: web.Request) -> web.Response:
    services = request.app[SERVICES]
    signal = SIGNALS[request.match_info["signal"]]
    ingest = services.imports if request.path.startswith(f"{IMPORT_PREFIX}/") else services.live
    content_type, encoding = request.content_type, request.headers.get("Content-Encoding", "")
    try:
        await services.access.require(secret_in(request.headers), "ingest")
        async with held_body(request, services.intake) as body:
            status, reply = 200, await services.intake.submit(Parcel(signal, body, ingest, content_type, encoding))
    except Exception as error:
        status, message = explain_failure(error)
        status = 503 if status == 500 else status  # after a 500, an exporter discards the batch
        reply = Status(code=grpc_code(status).value[0], message=message)
    services.metrics.requests(signal.name, "http", status).inc()
    encoded, reply_type = encode_reply(reply, content_type)
    return web.Response(status=status, body=encoded, content_type=reply_type, headers=headers_for(status))
