"""OTLP as bytes: one protobuf request, or the Collector's file of requests that each follow their length."""

import io
from collections.abc import Iterator

from playhead.importers.records import Fault, Record
from playhead.otlp import requests
from playhead.otlp.signals import LOGS, METRICS, TRACES, Request
from playhead.session import jsontext

MAX_REQUEST = 1 << 30
ZSTD = b"\x28\xb5\x2f\xfd"


def is_request(start: bytes) -> bool:
    """A request opens with the byte of a newline, but text never holds the tag of its scopes."""
    return start.startswith(b"\n") and b"\x12" in start


def is_framed(start: bytes) -> bool:
    return start[:1] < b"\t" and start[4:].startswith((b"\n", b'{"', ZSTD))


def read_request(stream: io.BufferedReader, file: str) -> Iterator[Record | Fault]:
    body = stream.read(MAX_REQUEST + 1)
    if len(body) > MAX_REQUEST:
        raise OSError(f"a protobuf request over {MAX_REQUEST >> 20} MiB; export it in parts")
    yield _decoded(body, Record(None, file))


def read_frames(stream: io.BufferedReader, file: str) -> Iterator[Record | Fault]:
    for number, prefix in enumerate(iter(lambda: stream.read(4), b""), 1):
        place, size = Record(None, file, item=number), int.from_bytes(prefix)
        body = stream.read(min(size, MAX_REQUEST))
        if len(prefix) < 4 or len(body) < size:
            yield place.fault("the file ends inside this request, so it was cut short")
            return
        yield _decoded(body, place)


def _decoded(body: bytes, place: Record) -> Record | Fault:
    try:
        body = requests.inflate(body, "zstd" if body.startswith(ZSTD) else "", MAX_REQUEST)
        return place.holding(jsontext.parse(body) if body.startswith(b"{") else _request(body))
    except (ValueError, requests.BadRequestError):
        return place.fault("not an OTLP request, or one that is damaged or cut short")


def _request(body: bytes) -> Request:
    """The bytes don't name their signal. Only a span has both ids where a span has them."""
    for signal in (TRACES, LOGS):
        request = requests.decode(signal, body)
        items = (item for items in signal.item_lists(request) for item in items)
        if any(len(item.trace_id) == 16 and len(item.span_id) == 8 for item in items):
            return request
    # Metrics, and logs that name no span, are in no session. Spans that lack ids are reported later.
    request = requests.decode(TRACES, body)
    spans = (span for spans in TRACES.item_lists(request) for span in spans)
    return request if any(span.start_time_unix_nano for span in spans) else METRICS.request()
