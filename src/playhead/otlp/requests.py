"""OTLP requests from bytes and replies to bytes, for any receiver."""

import gzip
import io
import re
import zlib
from collections.abc import Callable
from typing import IO

import zstandard
from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message

from playhead.otlp.json import from_json
from playhead.otlp.mend import mend
from playhead.otlp.signals import SIGNALS, Request, Signal
from playhead.session import jsontext
from playhead.session.errors import UsageError

MAX_REQUEST_BYTES = 64 * 2**20
PROTOBUF, JSON = "application/x-protobuf", "application/json"

# Vendors' SDKs put their own prefix first, such as Langfuse's /api/public/otel.
_PATH = re.compile(r"/v1/(traces|logs|metrics)/?$")


class BadRequestError(UsageError):
    status = 400


class TooLargeError(BadRequestError):
    status = 413

    def __init__(self, limit: int) -> None:
        super().__init__(f"The request is over the limit of {limit / 2**20:g} MiB, uncompressed. Send smaller batches.")


class UnsupportedError(BadRequestError):
    status = 415


def signal_at(path: str) -> Signal | None:
    match = _PATH.search(path)
    return SIGNALS[match[1]] if match else None


def inflate(body: bytes, content_encoding: str, limit: int = MAX_REQUEST_BYTES) -> bytes:
    encoding = content_encoding.strip().lower()
    if encoding not in ("", "identity"):
        if encoding not in _INFLATERS:
            raise UnsupportedError(f"Content-Encoding {encoding!r} is not supported. Use gzip, deflate or zstd.")
        try:
            body = _INFLATERS[encoding](body, limit + 1)
        except (OSError, EOFError, zlib.error, zstandard.ZstdError) as error:
            raise BadRequestError(f"The body is cut short or is not {encoding}.") from error
    if len(body) > limit:
        raise TooLargeError(limit)
    return body


def decode(signal: Signal, body: bytes, content_type: str = PROTOBUF) -> Request:
    """`body` is already inflated, and `content_type` has no parameters."""
    if content_type not in (PROTOBUF, JSON, "application/protobuf"):
        raise UnsupportedError(f"Content-Type {content_type!r} is not OTLP. Use {PROTOBUF} or {JSON}.")
    try:
        if content_type == JSON:
            return from_json(jsontext.parse(body.decode("utf-8-sig", "replace") or "{}"), signal.request)
        return _from_protobuf(signal, body)
    except (ValueError, DecodeError) as error:
        raise BadRequestError(f"The body is not an OTLP {signal.name} request: {error}.") from error


def encode_reply(reply: Message, content_type: str) -> tuple[bytes, str]:
    """A response or a google.rpc.Status in the request's own type, and that type."""
    if content_type == JSON:
        return json_format.MessageToJson(reply, indent=None).encode(), JSON
    return reply.SerializeToString(), PROTOBUF


def _from_protobuf(signal: Signal, body: bytes) -> Request:
    try:
        return signal.request.FromString(body)
    except DecodeError:
        return signal.request.FromString(mend(signal.request.DESCRIPTOR, body))


def _read_at_most(stream: IO[bytes] | gzip.GzipFile, size: int) -> bytes:
    """In pieces, since asking for `size` at once would allocate that much."""
    content = io.BytesIO()
    while content.tell() < size and (piece := stream.read(min(2**20, size - content.tell()))):
        content.write(piece)
    return content.getvalue()


def _deflate(body: bytes, size: int) -> bytes:
    inflater = zlib.decompressobj()
    content = inflater.decompress(body, size)
    if not inflater.eof and len(content) < size:
        raise EOFError
    return content


def _zstd(body: bytes, size: int) -> bytes:
    content = _read_at_most(zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True), size)
    if len(content) < size:
        # The bounded reader is silent about a cut frame. The size is now known to be safe, so ask one that tells.
        inflater = zstandard.ZstdDecompressor().decompressobj()
        inflater.decompress(body)
        if not inflater.eof:
            raise EOFError
    return content


_INFLATERS: dict[str, Callable[[bytes, int], bytes]] = {
    "gzip": lambda body, size: _read_at_most(gzip.GzipFile(fileobj=io.BytesIO(body)), size),
    "deflate": _deflate,
    "zstd": _zstd,
}
