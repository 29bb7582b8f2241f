"""One export to a backend, over HTTP or gRPC, and what its answer means."""

import asyncio
import gzip
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Literal, NamedTuple, TypeAlias
from urllib.parse import urlsplit

import aiohttp
import grpc
from google.protobuf.message import DecodeError
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status

from playhead.forward.destination import Destination
from playhead.otlp.requests import PROTOBUF
from playhead.otlp.signals import Signal
from playhead.session.errors import UsageError


class Answer(NamedTuple):
    """Only a backend that blames the data gets `refused`. A wrong key or path can be put right, so that is `later`."""

    outcome: Literal["taken", "refused", "too_large", "later"]
    reason: str = ""  # never the backend's own words, which may quote a payload
    wait: float = 0
    rejected: int = 0


Export: TypeAlias = Callable[[Signal, bytes], Awaitable[Answer]]


def open_client(destination: Destination) -> AbstractAsyncContextManager[Export]:
    try:
        tls = ssl.create_default_context(cafile=destination.ca) if destination.is_secure else None
        if tls and destination.cert:
            tls.load_cert_chain(destination.cert, destination.key, password="")
    except OSError as error:
        raise UsageError(
            f"Can't load the TLS files for {destination.label}: {error.strerror}. Give PEM files with no password."
        ) from None
    return _grpc_client(destination) if destination.is_grpc else _http_client(destination, tls)


@asynccontextmanager
async def _http_client(destination: Destination, tls: ssl.SSLContext | None) -> AsyncIterator[Export]:
    compress = destination.compression == "gzip"
    headers = destination.headers | {"content-type": PROTOBUF} | ({"content-encoding": "gzip"} if compress else {})

    async def export(signal: Signal, body: bytes) -> Answer:
        data = await asyncio.to_thread(gzip.compress, body, 1) if compress else body
        url = f"{destination.endpoint}/v1/{signal.name}"
        try:
            async with session.post(url, data=data, ssl=tls or True, allow_redirects=False) as response:
                return _http_answer(signal, response, await response.content.read(2**16))
        except (aiohttp.ClientError, TimeoutError) as error:
            return Answer("later", type(error).__name__)

    timeout = aiohttp.ClientTimeout(total=destination.timeout)
    async with aiohttp.ClientSession(headers=headers, timeout=timeout) as session:
        yield export


def _http_answer(signal: Signal, response: aiohttp.ClientResponse, reply: bytes) -> Answer:
    reason = f"HTTP {response.status}"
    if 200 <= response.status < 300:
        if response.content_type == "text/html" and reply:
            return Answer("later", "the endpoint is a web page, not an OTLP receiver")
        return _taken(signal, reply)
    if response.status in (400, 413, 422):
        return Answer("too_large" if response.status == 413 else "refused", reason)
    wait = response.headers.get("Retry-After", "")
    return Answer("later", reason, float(wait) if wait.isdecimal() else 0)


@asynccontextmanager
async def _grpc_client(destination: Destination) -> AsyncIterator[Export]:
    url = urlsplit(destination.endpoint)
    address = url.netloc if url.port or destination.is_secure else f"{url.netloc}:4317"
    compression = grpc.Compression.Gzip if destination.compression == "gzip" else None
    # The forwarder paces its own attempts. Left alone, the channel would wait up to two minutes to reconnect.
    options = [("grpc.max_reconnect_backoff_ms", 2000), ("grpc.enable_http_proxy", 0)]
    if destination.is_secure:
        files = [path.read_bytes() if path else None for path in (destination.ca, destination.key, destination.cert)]
        channel = grpc.aio.secure_channel(address, grpc.ssl_channel_credentials(*files), options, compression)
    else:
        channel = grpc.aio.insecure_channel(address, options, compression)

    async def export(signal: Signal, body: bytes) -> Answer:
        method: grpc.aio.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary(f"/{signal.service}/Export")
        try:
            reply = await method(body, timeout=destination.timeout, metadata=tuple(destination.headers.items()))
        except grpc.aio.AioRpcError as error:
            return _grpc_failure(error)
        return _taken(signal, reply)

    async with channel:
        yield export


def _grpc_failure(error: grpc.aio.AioRpcError) -> Answer:
    code, wait = error.code(), _retry_delay(error)
    if code == grpc.StatusCode.INVALID_ARGUMENT:
        return Answer("refused", code.name)
    # The same code means "slow down". grpc-go and the C core both word a size limit in this way.
    if code == grpc.StatusCode.RESOURCE_EXHAUSTED and not wait and "larger than max" in (error.details() or ""):
        return Answer("too_large", code.name)
    return Answer("later", code.name, wait)


def _retry_delay(error: grpc.aio.AioRpcError) -> float:
    encoded = (error.trailing_metadata() or grpc.aio.Metadata()).get("grpc-status-details-bin")
    info = RetryInfo()
    try:
        for detail in Status.FromString(encoded or b"").details:
            detail.Unpack(info)
    except DecodeError:
        return 0
    return float(info.retry_delay.ToMilliseconds() / 1000)


def _taken(signal: Signal, reply: bytes) -> Answer:
    try:
        return Answer("taken", rejected=getattr(signal.response.FromString(reply).partial_success, signal.rejected))
    except DecodeError:  # some backends answer protobuf with JSON
        return Answer("taken")
