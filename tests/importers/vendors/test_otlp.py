import json

import pytest
import zstandard
from google.protobuf.json_format import MessageToDict

from playhead.importers import batches
from playhead.otlp.encode import encode
from playhead.session.span import Span
from tests.importers.story import STEPS, as_json, as_jsonl, assert_told, nanoseconds, openinference
from tests.support.desk import TRACES


def request(*steps):
    return encode(
        Span(
            trace_id=step.trace,
            span_id=step.id,
            parent_id=step.parent,
            name=step.name,
            start_ns=nanoseconds(step.start),
            end_ns=nanoseconds(step.end),
            attributes=openinference(step),
            failed=bool(step.error),
            status_message=step.error or "",
        )
        for step in steps
    )


def with_hex_ids(step):
    document = MessageToDict(request(step), use_integers_for_enums=True)
    ids = {"traceId": step.trace, "spanId": step.id, "parentSpanId": step.parent or ""}
    document["resourceSpans"][0]["scopeSpans"][0]["spans"][0].update(ids)
    return document


def framed(bodies):
    return b"".join(len(body).to_bytes(4) + body for body in bodies)


LINES = [with_hex_ids(step) for step in reversed(STEPS)]
SNAKE_CASE = MessageToDict(request(*STEPS), preserving_proto_field_name=True)
TEMPO = as_json(MessageToDict(request(*STEPS))).replace("resourceSpans", "batches")
SHAPES = {
    "collector file": [as_jsonl([{"resourceMetrics": [{}]}, *LINES])],
    "rotated files": [as_jsonl(LINES[:3]), as_jsonl(LINES[3:])],
    "array of requests": [as_json(LINES)],
    "snake case": [as_json(SNAKE_CASE)],
    "bare spans": [as_json({"data": SNAKE_CASE["resource_spans"][0]["scope_spans"][0]["spans"]})],
    "tempo": [TEMPO.replace("scopeSpans", "instrumentationLibrarySpans")],
    "jaeger's v3 api": [as_json({"result": MessageToDict(request(*STEPS))})],
    "protobuf": [request(*STEPS).SerializeToString()],
    "framed protobuf": [framed(request(step).SerializeToString() for step in STEPS)],
    "framed and compressed": [framed(zstandard.compress(json.dumps(line).encode()) for line in LINES)],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_conversation(importing, shape):
    imported = importing.contents(*SHAPES[shape])
    assert_told(imported)
    assert imported.summary.formats == ["otlp"]


def test_a_request_larger_than_a_batch_is_split(importing, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_BYTES", 1000)
    assert_told(importing.contents(*SHAPES["protobuf"]))


def test_saved_log_requests_join_their_spans(importing):
    truth = json.loads((TRACES / "plain_openai_otel/truth.json").read_text())["sessions"]
    imported = importing.files(TRACES / "plain_openai_otel")
    assert imported.summary.errors == []
    assert sorted(session.output for session in imported.sessions) == sorted(told["outputs"][-1] for told in truth)


def test_a_span_without_an_id_is_reported_with_its_line(importing):
    summary = importing.contents(as_jsonl(LINES).replace(f'"spanId": "{STEPS[-2].id}"', '"spanId": ""')).summary
    assert [(error.line, "span id" in error.cause) for error in summary.errors] == [(2, True)]
    assert summary.spans == len(STEPS) - 1


def test_a_framed_file_that_was_cut_keeps_its_whole_requests(importing):
    summary = importing.contents(SHAPES["framed protobuf"][0][:-5]).summary
    assert [error.cause for error in summary.errors] == [
        "record 8: the file ends inside this request, so it was cut short"
    ]
    assert summary.spans == 7
