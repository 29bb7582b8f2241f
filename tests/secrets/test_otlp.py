import json

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from playhead.otlp.encode import encode
from playhead.otlp.spans import read_spans
from playhead.secrets import MASK, Masker
from playhead.secrets.otlp import mask_message
from tests.support.desk import TRACES
from tests.support.otlp import KEY, span, spans_of


def masked(request, *patterns):
    mask_message(request, Masker(patterns))
    return request


def test_every_place_that_holds_text_is_masked():
    request = encode([span(name=KEY, attributes={"a": KEY, KEY: 1, "list": [KEY]})])
    request.resource_spans[0].resource.attributes.add(key="r").value.string_value = KEY
    (item,) = spans_of(request)
    item.status.message = item.trace_state = KEY
    item.events.add(name=KEY).attributes.add(key="bytes").value.bytes_value = b"\xff " + KEY.encode()
    item.links.add().attributes.add(key="map").value.kvlist_value.values.add(key="k").value.string_value = KEY
    assert masked(request).SerializeToString().count(MASK.encode()) == 10


def test_an_attribute_is_masked_by_its_name():
    attributes = {"http.request.header.authorization": ["Basic abc"], "db.password": 1234, "llm.token_count.total": 7}
    (read,) = read_spans(masked(encode([span(attributes=attributes)])).resource_spans)
    assert read.attributes == attributes | {"http.request.header.authorization": [MASK], "db.password": MASK}


def test_a_log_body_is_masked():
    request = ExportLogsServiceRequest()
    record = request.resource_logs.add().scope_logs.add().log_records.add()
    record.body.kvlist_value.values.add(key="content").value.string_value = json.dumps({"password": "hunter2"})
    assert b"hunter2" not in masked(request).SerializeToString()


def test_own_patterns_are_found_in_escaped_text_and_in_numbers():
    attributes = {"a": json.dumps({"to": "zoë@example.test"}), "b": 4111111111111111}
    (read,) = read_spans(masked(encode([span(attributes=attributes)]), r"\w+@example\.test", r"4111\d+").resource_spans)
    assert read.attributes == {"a": json.dumps({"to": MASK}), "b": MASK}


def test_real_traces_keep_all_but_their_keys():
    changed = set()
    for file in TRACES.glob("*/*-traces.pb"):
        before, after = (encode([]).FromString(file.read_bytes()) for _ in range(2))
        for old, new in zip(read_spans(before.resource_spans), read_spans(masked(after).resource_spans), strict=True):
            changed |= {name for name in old.attributes if old.attributes[name] != new.attributes[name]}
    assert changed == set()
