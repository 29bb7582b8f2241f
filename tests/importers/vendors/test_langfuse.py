import json

import pytest

from playhead.importers.vendors.langfuse import NO_OBSERVATIONS, NO_PAYLOADS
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
    page_of,
    text,
    trace_of,
)


def observation(step):
    row = {
        "id": step.id,
        "traceId": step.trace,
        "parentObservationId": step.parent,
        "type": {"agent": "AGENT", "llm": "GENERATION", "tool": "TOOL"}[step.kind],
        "name": f"running tool: {step.name}" if step.kind == "tool" else step.name,
        "startTime": step.start.isoformat(),
        "endTime": step.end.isoformat(),
        "input": step.input,
        "output": step.output,
        "level": "ERROR" if step.error else "DEFAULT",
        "statusMessage": step.error,
    }
    usage = {"input": 60, "input_cached_tokens": 40, "output": 10, "total": 110}
    return row | ({"model": MODEL, "usageDetails": usage} if step.kind == "llm" else {})


def trace(root):
    fields = {"id": root.trace, "timestamp": root.start.isoformat(), "sessionId": CONVERSATION, "tags": ["eu"]}
    return fields | {"name": root.name, "input": root.input, "output": root.output}


def observations(root):
    return [observation(step) for step in trace_of(root)]


def flat(step):
    """As tables hold it: no zone, no null, and text for payloads and counts."""
    row = observation(step) | {"sessionId": CONVERSATION, "input": text(step.input), "output": text(step.output)}
    row |= {name: row[name][:-6].replace("T", " ") for name in ("startTime", "endTime")}
    row["usageDetails"] = {key: str(count) for key, count in row.get("usageDetails", {}).items()}
    return {name: "" if value is None else value for name, value in row.items()}


def events():
    for root in ROOTS:
        yield {"type": "trace-create", "timestamp": root.start.isoformat(), "body": trace(root)}
        for row in observations(root):
            subject = "generation" if row["type"] == "GENERATION" else row["type"].lower()
            ending = {name: row.pop(name) for name in ("output", "endTime", "level", "statusMessage")}
            del row["type"]
            update = "generation-update" if subject == "generation" else "span-update"
            yield {"type": update, "timestamp": ending["endTime"], "body": {"id": row["id"]} | ending}
            yield {"type": f"{subject}-create", "timestamp": row["startTime"], "body": row}
        yield {"type": "score-create", "timestamp": root.end.isoformat(), "body": {"name": "tone", "value": 1}}


def snake_case(row):
    renamed = {"traceId": "trace_id", "startTime": "start_time", "parentObservationId": "parent_observation_id"}
    return {renamed.get(name, name): value for name, value in row.items()}


def download(root):
    quoted = trace(root) | {"input": json.dumps(root.input), "observations": observations(root)}
    return as_json({"trace": quoted, "observations": observations(root)})


SHAPES = {
    "downloads": [download(root) for root in ROOTS],
    "newer downloads": [as_json({"observations": list(map(flat, trace_of(root))), "scores": []}) for root in ROOTS],
    "api objects": [as_jsonl(trace(root) | {"observations": observations(root)} for root in ROOTS)],
    "sdk dumps": [
        as_json([trace(root) | {"observations": list(map(snake_case, observations(root)))} for root in ROOTS])
    ],
    "events table": [as_jsonl(map(flat, reversed(STEPS)))],
    "events table as csv": [as_csv(map(flat, STEPS))],
    "two tables as csv": [as_csv(map(observation, STEPS)), as_csv(map(trace, ROOTS))],
    "api page": [as_json({"data": list(map(flat, STEPS)), "meta": {"cursor": None}})],
    "ingestion events": [as_jsonl(events())],
    "ingestion batch": [as_json({"batch": list(events())})],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_conversation(importing, shape):
    imported = importing.contents(*SHAPES[shape])
    assert_told(imported)
    assert imported.summary.formats == ["langfuse"]


def test_a_traces_table_asks_for_observations_and_joins_them_later(importing):
    first = importing.contents(as_csv(map(trace, ROOTS)))
    assert (first.summary.advice, first.summary.replayable) == ([NO_OBSERVATIONS], 0)
    assert_told(importing.contents(as_csv(map(observation, STEPS))))


def test_a_download_without_payloads_says_what_to_export(importing):
    rows = [{name: value for name, value in flat(step).items() if name not in ("input", "output")} for step in STEPS]
    summary = importing.contents(as_json({"observations": rows, "scores": []})).summary
    assert (summary.advice, summary.replayable) == ([NO_PAYLOADS], 0)


def test_an_older_integrations_span_is_known_as_a_tool(importing):
    older = {"type": "SPAN", "name": "ai.toolCall"}
    rows = [
        flat(step) | older | {"metadata": {"attributes.gen_ai.tool.name": step.name}}
        if step.kind == "tool"
        else flat(step)
        for step in STEPS
    ]
    assert_told(importing.contents(as_jsonl(rows)))


@pytest.fixture
def langfuse(vendor, monkeypatch):
    for name, value in {"HOST": vendor.url, "PUBLIC_KEY": "pk", "SECRET_KEY": "sk"}.items():
        monkeypatch.setenv(f"LANGFUSE_{name}", value)
    return vendor


def test_a_pull_asks_for_payloads_whole_metadata_and_pages_that_fit(importing, langfuse):
    def page(request):
        if int(request.asked["limit"]) > 100:
            return 413, {"message": "over 5 MB"}, {}
        note = "n" * (300 if "note" in request.asked.get("expandMetadata", "") else 200)
        rows, cursor = page_of(
            [flat(step) | {"metadata": {"note": note}} for step in STEPS], request.asked.get("cursor")
        )
        return {"data": rows, "meta": {"cursor": cursor}}

    langfuse.routes["/api/public/v2/observations"] = page
    assert_told(importing.pull("langfuse", since=BEGAN))
    last = langfuse.requests[-1]
    assert {"io", "metadata", "model", "usage"} <= set(last.asked["fields"].split(","))
    assert (last.asked["expandMetadata"], last.asked["fromStartTime"]) == ("note", "2026-07-20T13:31:26.122000Z")
    assert last.headers["Authorization"] == "Basic cGs6c2s="


def test_a_server_without_the_v2_api_is_read_trace_by_trace(importing, langfuse):
    langfuse.routes["/api/public/traces"] = lambda request: {
        "data": [trace(ROOTS[int(request.asked["page"]) - 1])],
        "meta": {"totalPages": 2},
    }
    for root in ROOTS:
        whole = trace(root) | {"observations": observations(root)}
        langfuse.routes[f"/api/public/traces/{root.trace}"] = lambda _, whole=whole: whole
    assert_told(importing.pull("langfuse"))
