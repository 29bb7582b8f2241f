import json

import pytest

from tests.importers.story import (
    BEGAN,
    ROOTS,
    STEPS,
    as_csv,
    as_json,
    as_jsonl,
    assert_told,
    nanoseconds,
    openinference,
    page_of,
    trace_of,
)


def span(step):
    attributes = openinference(step)
    return {
        "id": f"database-{step.id}",
        "name": step.name,
        "context": {"trace_id": step.trace, "span_id": step.id},
        "parent_id": step.parent,
        "span_kind": attributes.pop("openinference.span.kind"),
        "start_time": step.start.isoformat(),
        "end_time": step.end.isoformat(),
        "status_code": "ERROR" if step.error else "OK",
        "status_message": step.error or "",
        "attributes": attributes,
        "events": [],
    }


def dotted(message):
    fields = {f"message.{name}": value for name, value in message.items() if name != "tool_calls"}
    calls = [
        {"tool_call.id": call["id"]} | {f"tool_call.function.{name}": value for name, value in call["function"].items()}
        for call in message.get("tool_calls", ())
    ]
    return fields | ({"message.tool_calls": calls} if calls else {})


def frame_row(step):
    row = span(step)
    row |= {f"context.{name}": value for name, value in row.pop("context").items()}
    attributes = {
        key: float(value) if isinstance(value, int) else value for key, value in row.pop("attributes").items()
    }
    if step.kind == "llm":
        attributes |= {"input.value": None, "llm.input_messages": list(map(dotted, step.input["messages"]))}
        attributes |= {"output.value": None, "llm.output_messages": [dotted(step.output)]}
    return row | {f"attributes.{key}": value for key, value in attributes.items()}


SPANS, ROWS = list(map(span, STEPS)), list(map(frame_row, STEPS))
COLUMNS = list(dict.fromkeys(name for row in ROWS for name in row))
FRAME = {
    step.id: dict.fromkeys(COLUMNS) | row | {"start_time": nanoseconds(step.start) // 10**6}
    for step, row in zip(STEPS, ROWS, strict=True)
}
SHAPES = {
    "spans": [as_jsonl(reversed(SPANS))],
    "rest page": [as_json({"data": SPANS, "next_cursor": None})],
    "cli traces": [
        as_json(
            [
                {"traceId": root.trace, "spans": list(map(span, trace_of(root))), "rootSpan": span(root)}
                for root in ROOTS
            ]
        )
    ],
    "dataframe records": [json.dumps([dict.fromkeys(COLUMNS, float("nan")) | row for row in ROWS])],
    "dataframe by column": [as_json({name: {index: row[name] for index, row in FRAME.items()} for name in COLUMNS})],
    "dataframe by index": [as_json(FRAME)],
    "dataframe split": [as_json({"columns": COLUMNS, "data": [list(row.values()) for row in FRAME.values()]})],
    "dataframe as csv": [as_csv(ROWS, cell=lambda value: value)],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_conversation(importing, shape):
    imported = importing.contents(*SHAPES[shape])
    assert_told(imported)
    assert imported.summary.formats == ["phoenix"]


def test_a_pull_pages_through_the_project(importing, vendor, monkeypatch):
    def page(request):
        rows, cursor = page_of(SPANS, request.asked.get("cursor"))
        return {"data": rows, "next_cursor": cursor}

    monkeypatch.setenv("PHOENIX_COLLECTOR_ENDPOINT", f"{vendor.url}/v1/traces")
    monkeypatch.setenv("PHOENIX_API_KEY", "key")
    vendor.routes["/v1/projects/refund desk?/spans"] = page
    assert_told(importing.pull("phoenix", project="refund desk?", since=BEGAN))
    last = vendor.requests[-1]
    assert (last.asked["start_time"], last.headers["Authorization"]) == ("2026-07-20T13:31:26.122000Z", "Bearer key")
