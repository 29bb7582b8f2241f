"""OTLP over gRPC."""

import asyncio
import functools
from typing import Any, TypeAlias

import grpc
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status

from playhead.otlp.requests import BadRequestError
from playhead.otlp.signals import SIGNALS, Signal
from playhead.server.access import secret_in
from playhead.server.bodies import READ_SECONDS, TOO_SLOW
from playhead.server.errors import RETRY_SECONDS, BusyError, explain_failure
from playhead.server.intake import Parcel
from playhead.server.services import Services

Context: TypeAlias = grpc.aio.ServicerContext[bytes, bytes]

# A message's size is unknown until all of it is in memory, so only this many are read at once.
READERS = 8

_CODES = {
    400: grpc.StatusCode.INVALID_ARGUMENT,
    401: grpc.StatusCode.UNAUTHENTICATED,
    403: grpc.StatusCode.PERMISSION_DENIED,
    413: grpc.StatusCode.RESOURCE_EXHAUSTED,
    415: grpc.StatusCode.INVALID_ARGUMENT,
}


def grpc_code(http_status: int) -> grpc.StatusCode:
    return _CODES.get(http_status, grpc.StatusCode.UNAVAILABLE)


def grpc_server(services: Services) -> grpc.aio.Server:
    server = grpc.aio.server(
        options=[
            ("grpc.max_receive_message_length", services.intake.limit),
            ("grpc.so_reuseport", 0),  # or a second server on the port would silently take half the spans
            # A fixed window, so that a message which is not being read stays with its sender.
            ("grpc.http2.bdp_probe", 0),
            ("grpc.http2.lookahead_bytes", 256 * 1024),
            ("grpc.keepalive_permit_without_calls", 1),
            ("grpc.http2.min_ping_interval_without_data_ms", 5000),
        ]
    )
    readers = asyncio.Semaphore(READERS)
    for signal in SIGNALS.values():
        # On the wire a stream of one message is a unary call, and this way the caller is checked before it is read.
        handler: Any = grpc.stream_unary_rpc_method_handler(functools.partial(_export, services, readers, signal))
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(signal.service, {"Export": handler})])
    return server


async def _export(services: Services, readers: asyncio.Semaphore, signal: Signal, _: object, context: Context) -> bytes:
    try:
        headers: Any = dict(context.invocation_metadata() or ())
        await services.access.require(secret_in(headers), "ingest")
        with services.intake.room() as hold:
            body = await _read(readers, context)
            hold(len(body))
            response = await services.intake.submit(Parcel(signal, body, services.live))
    except Exception as error:
        status, message = explain_failure(error)
        services.metrics.requests(signal.name, "grpc", status).inc()
        _fail(context, grpc_code(status), message)
        return b""
    services.metrics.requests(signal.name, "grpc", 200).inc()
    return response.SerializeToString()


async def _read(readers: asyncio.Semaphore, context: Context) -> bytes:
    try:
        async with asyncio.timeout(READ_SECONDS), readers:
            body = await context.read()
    except TimeoutError:
        raise BusyError(TOO_SLOW) from None
    if not isinstance(body, bytes):  # gRPC has already answered, if the message was over the limit
        raise BadRequestError("The call holds no message.")
    return body


def _fail(context: Context, code: grpc.StatusCode, message: str) -> None:
    context.set_code(code)
    context.set_details(message)
    if code == grpc.StatusCode.UNAVAILABLE:
        retry = RetryInfo(retry_delay={"seconds": RETRY_SECONDS})
        status = Status(code=code.value[0], message=message)
        status.details.add().Pack(retry)
        # Python's exporter reads the first, and the Collector the second.
        trailers = {"google.rpc.retryinfo-bin": retry, "grpc-status-details-bin": status}
        context.set_trailing_metadata(tuple((name, value.SerializeToString()) for name, value in trailers.items()))
