import pytest

from tests.importers.story import ROOTS, as_json, as_jsonl, assert_told, nanoseconds, openinference, trace_of


def span(step):
    status = {"error": True, "otel.status_description": step.error} if step.error else {}
    return {
        "traceID": step.trace,
        "spanID": step.id,
        "operationName": step.name,
        "references": [{"refType": "FOLLOWS_FROM", "traceID": step.trace, "spanID": "ab"}] * bool(step.parent)
        + [{"refType": "CHILD_OF", "traceID": step.trace, "spanID": step.parent}] * bool(step.parent),
        "startTime": nanoseconds(step.start) // 1000,
        "duration": (nanoseconds(step.end) - nanoseconds(step.start)) // 1000,
        "tags": [
            {"key": key, "type": "string", "value": value} for key, value in (openinference(step) | status).items()
        ],
        "logs": [],
        "processID": "p1",
    }


TRACES = [
    {"traceID": root.trace, "spans": list(map(span, trace_of(root))), "processes": {"p1": {"serviceName": "desk"}}}
    for root in ROOTS
]
SHAPES = {"download": [as_json({"data": TRACES, "errors": None})], "a trace on each line": [as_jsonl(TRACES)]}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_conversation(importing, shape):
    imported = importing.contents(*SHAPES[shape])
    assert_told(imported)
    assert (imported.summary.formats, imported.sessions[0].agent) == (["jaeger"], "desk")
    assert imported.sessions[0].seconds == 69
