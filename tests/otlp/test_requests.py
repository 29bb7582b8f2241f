import base64
import gzip
import json
import zlib

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from playhead.ingest.checks import remove_faulty
from playhead.otlp.encode import encode
from playhead.otlp.requests import JSON, BadRequestError, TooLargeError, UnsupportedError, decode, inflate
from playhead.otlp.signals import TRACES, UNREADABLE_ID
from playhead.otlp.spans import read_spans
from playhead.secrets import Masker
from playhead.secrets.otlp import mask_message
from tests.support import desk
from tests.support.otlp import KEY, as_json, one_session, span, spans_of

COMPRESSORS = {"gzip": gzip.compress, "deflate": zlib.compress, "zstd": zstandard.compress}


def json_request(*spans):
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).encode()


@pytest.mark.parametrize(
    "write_id", [bytes.hex, lambda raw: raw.hex().upper(), lambda raw: base64.b64encode(raw).decode()]
)
def test_json_ids_are_hex_or_base64(write_id):
    request = one_session(0x5B8EFFF798038103D269B633813FC60C)
    spans_of(request)[1].links.add(trace_id=bytes(range(240, 256)), span_id=bytes(range(1, 9)))
    assert decode(TRACES, as_json(request, write_id), JSON) == request


def test_json_of_real_traces_equals_their_protobuf():
    for file in desk.TRACES.glob("*/000-traces.pb"):
        request = decode(TRACES, file.read_bytes())
        assert decode(TRACES, as_json(request), JSON) == request, file


def test_json_is_read_as_exporters_write_it():
    fields = {"trace_id": "a" * 32, "kind": "SPAN_KIND_CLIENT", "startTimeUnixNano": 5, "status": None, "new": [1]}
    (item,) = spans_of(decode(TRACES, b"\xef\xbb\xbf" + json_request(fields), JSON))
    assert (item.trace_id, item.kind, item.start_time_unix_nano) == (b"\xaa" * 16, 3, 5)


def test_half_an_emoji_is_replaced_in_json_and_protobuf():
    in_json = decode(TRACES, json_request({"name": "ok \ud83e"}), JSON)
    in_protobuf = decode(TRACES, encode([span(name="ok ##")]).SerializeToString().replace(b"##", b"\xf0\x9f"))
    assert spans_of(in_json)[0].name == spans_of(in_protobuf)[0].name == "ok \ufffd"


def test_an_unreadable_span_spares_its_neighbours():
    deep = {"stringValue": "x"}
    for _ in range(60):
        deep = {"arrayValue": {"values": [deep]}}
    body = json_request({"name": 7}, {"attributes": [{"key": "k", "value": deep}]}, {"name": "good"})
    assert [item.trace_id or item.name for item in spans_of(decode(TRACES, body, JSON))] == [UNREADABLE_ID] * 2 + [
        "good"
    ]


@pytest.mark.parametrize("body", [b"[]", b'{"resourceSpans": 3}', b"{", b"[" * 10_000 + b"]" * 10_000, b"null"])
def test_json_of_another_shape_is_refused(body):
    with pytest.raises(BadRequestError, match="not an OTLP traces request"):
        decode(TRACES, body, JSON)


@pytest.mark.parametrize("encoding", COMPRESSORS)
def test_a_body_inflates_whole_and_within_the_limit(encoding):
    body = COMPRESSORS[encoding](b"span" * 250)
    assert inflate(body, encoding.upper(), 1000) == b"span" * 250
    with pytest.raises(TooLargeError):
        inflate(body, encoding, 999)
    with pytest.raises(BadRequestError, match="cut short"):
        inflate(body[:-3], encoding)


def test_an_unknown_encoding_or_type_is_named():
    with pytest.raises(UnsupportedError, match="'br'"):
        inflate(b"x", "br")
    with pytest.raises(UnsupportedError, match="'text/plain'"):
        decode(TRACES, b"x", "text/plain")


values = st.text() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False)


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(st.text(), values | st.lists(values, min_size=1, max_size=3), max_size=4), st.text())
def test_json_and_protobuf_read_alike(attributes, name):
    request = encode([span(name=name, attributes=attributes)])
    assert decode(TRACES, as_json(request), JSON) == request


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.booleans(), st.lists(st.tuples(st.floats(0, 1), st.integers(0, 2), st.binary(max_size=2)), max_size=3))
def test_a_damaged_request_is_refused_or_fit_to_store(is_json, damage):
    request = one_session(arguments={"api_key": KEY})
    body = bytearray(as_json(request) if is_json else request.SerializeToString())
    for place, removed, added in damage:
        body[int(place * len(body)) : int(place * len(body)) + removed] = added
    try:
        request = decode(TRACES, bytes(body), *([JSON] if is_json else []))
    except BadRequestError:
        return
    remove_faulty(request)
    mask_message(request, Masker())
    stored = read_spans(TRACES.request.FromString(request.SerializeToString()).resource_spans)
    assert all((len(each.trace_id), len(each.span_id)) == (32, 16) for each in stored)
