import base64
import json

import pytest

from playhead.importers.vendors.mlflow import NO_SPANS
from tests.importers.story import (
    BEGAN,
    CONVERSATION,
    MODEL,
    ROOTS,
    STEPS,
    as_csv,
    as_json,
    as_jsonl,
    assert_told,
    nanoseconds,
    openinference,
    page_of,
    text,
    trace_of,
)


def b64(hexadecimal):
    return hexadecimal and base64.b64encode(bytes.fromhex(hexadecimal)).decode()


def attributes(step):
    values = {
        "mlflow.traceRequestId": f"tr-{step.trace}",
        "mlflow.spanType": {"llm": "CHAT_MODEL"}.get(step.kind, step.kind.upper()),
        "mlflow.spanInputs": step.input,
        "mlflow.spanOutputs": {"choices": [{"message": step.output}]} if step.kind == "llm" else step.output,
        "tool_call_id": None,
    }
    usage = {"input_tokens": 100, "output_tokens": 10}
    return values | ({"mlflow.llm.model": MODEL, "mlflow.chat.tokenUsage": usage} if step.kind == "llm" else {})


def span(step, values=attributes):
    return {
        "trace_id": b64(step.trace),
        "span_id": b64(step.id),
        "parent_span_id": b64(step.parent),
        "name": step.name,
        "start_time_unix_nano": nanoseconds(step.start),
        "end_time_unix_nano": nanoseconds(step.end),
        "status": {"code": "STATUS_CODE_ERROR" if step.error else "STATUS_CODE_OK", "message": step.error or ""},
        "attributes": {key: json.dumps(value) for key, value in values(step).items()},
    }


def version_2(step):
    return {
        "name": step.name,
        "context": {"trace_id": f"0x{step.trace}", "span_id": f"0x{step.id}"},
        "parent_id": step.parent and f"0x{step.parent}",
        "start_time": nanoseconds(step.start),
        "end_time": nanoseconds(step.end),
        "status_code": "ERROR" if step.error else "OK",
        "status_message": step.error or "",
        "attributes": span(step)["attributes"],
    }


def otlp(step):
    pairs = [{"key": key, "value": {"string_value": text(value)}} for key, value in attributes(step).items()]
    return span(step) | {"attributes": pairs}


def received(step):
    return span(
        step, lambda step: openinference(step) | {"mlflow.traceRequestId": "tr-1", "mlflow.spanType": "UNKNOWN"}
    )


def info(root, location="TRACKING_STORE"):
    tags = {"mlflow.trace.spansLocation": location, "mlflow.artifactLocation": f"mlflow-artifacts:/7/{root.trace}"}
    return {"trace_id": f"tr-{root.trace}", "trace_metadata": {"mlflow.trace.session": CONVERSATION}, "tags": tags}


def trace(root, write=span):
    return {"info": info(root), "data": {"spans": list(map(write, trace_of(root)))}}


SHAPES = {
    "traces": [as_json(trace(root)) for root in ROOTS],
    "search page": [as_json({"traces": list(map(trace, ROOTS)), "next_page_token": None})],
    "jsonl": [as_jsonl(map(trace, ROOTS))],
    "version 2": [as_jsonl(trace(root, version_2) for root in ROOTS)],
    "batch": [
        as_json({"traces": [{"trace_info": info(root), "spans": list(map(otlp, trace_of(root)))} for root in ROOTS]})
    ],
    "artifact of spans received over otlp": [as_json({"spans": list(map(received, STEPS))})],
    "dataframe as csv": [as_csv(info(root) | {"trace": trace(root)} for root in ROOTS)],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_conversation(importing, shape):
    imported = importing.contents(*SHAPES[shape])
    assert_told(imported)
    assert imported.summary.formats == ["mlflow"]


def test_a_search_without_spans_says_what_to_export(importing):
    assert importing.contents(as_json({"traces": list(map(info, ROOTS))})).summary.advice == [NO_SPANS]


@pytest.mark.parametrize("has_the_uis_route", [True, False])
def test_a_pull_finds_spans_wherever_they_are_stored(importing, vendor, monkeypatch, has_the_uis_route):
    def search(request):
        rows, cursor = page_of([info(ROOTS[0]), info(ROOTS[1], "ARTIFACT_REPO")], request.asked.get("page_token"), 1)
        return {"traces": rows, "next_page_token": cursor}

    monkeypatch.setenv("MLFLOW_TRACKING_URI", vendor.url)
    monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", "token")
    stored = {f"tr-{root.trace}": trace(root)["data"] for root in ROOTS}
    vendor.routes["/api/2.0/mlflow/experiments/get-by-name"] = lambda _: {"experiment": {"experiment_id": "7"}}
    vendor.routes["/api/3.0/mlflow/traces/search"] = search
    if has_the_uis_route:
        vendor.routes["/ajax-api/3.0/mlflow/get-trace-artifact"] = lambda request: stored[request.asked["request_id"]]
    else:
        batch = {"traces": [{"spans": list(map(otlp, trace_of(ROOTS[0])))}]}
        vendor.routes["/api/3.0/mlflow/traces/batchGet"] = lambda _: batch
        vendor.routes[f"/api/2.0/mlflow-artifacts/artifacts/7/{ROOTS[1].trace}/traces.json"] = lambda _: trace(
            ROOTS[1]
        )["data"]
    assert_told(importing.pull("mlflow", project="desk", since=BEGAN))
    asked = vendor.requests[1].asked
    assert asked["filter"] == f"timestamp_ms >= {nanoseconds(BEGAN) // 10**6}"
    assert asked["locations"][0]["mlflow_experiment"] == {"experiment_id": "7"}
    assert vendor.requests[-1].headers["Authorization"] == "Bearer token"
