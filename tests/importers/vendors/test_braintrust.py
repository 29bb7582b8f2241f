import re

import pytest

from playhead.importers.vendors.braintrust import NO_HIERARCHY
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
)


def span(step):
    row = {
        "id": f"row-{step.id}",
        "_xact_id": "1000",
        "created": "2026-08-01T00:00:00Z",
        "span_id": step.id,
        "root_span_id": step.trace,
        "span_parents": step.parent and [step.parent],
        "span_attributes": {"name": step.name, "type": {"agent": "task"}.get(step.kind, step.kind)},
        "input": step.input,
        "output": step.output,
        "error": step.error,
        "metadata": {"session_id": CONVERSATION} if step.kind == "agent" else None,
        "metrics": {"start": step.start.timestamp(), "end": step.end.timestamp()},
    }
    if step.kind == "llm":
        row |= {"input": step.input["messages"], "output": [{"index": 0, "message": step.output}]}
        row["metadata"] = {"model": MODEL}
        row["metrics"] |= {"prompt_tokens": 100, "completion_tokens": 10}
    return row


SPANS = list(map(span, STEPS))
STALE = SPANS[2] | {"_xact_id": "999", "output": "still running"}
GRADER = SPANS[0] | {"span_id": "grader", "span_parents": [ROOTS[0].id], "span_attributes": {"type": "score"}}
SHAPES = {
    "query result": [as_json({"data": SPANS, "schema": {"type": "array"}})],
    "rows": [as_jsonl(SPANS)],
    "table as csv": [as_csv(SPANS)],
    "fetch with an older version": [as_json({"events": rows, "cursor": "c"}) for rows in (SPANS, [STALE])],
    "with a grader's model call": [as_json([SPANS[1] | {"span_id": "j", "span_parents": ["grader"]}, GRADER, *SPANS])],
    "traced functions": [as_jsonl(SPANS).replace('"type": "tool"', '"type": "function"')],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_conversation(importing, shape):
    imported = importing.contents(*SHAPES[shape])
    assert_told(imported)
    assert imported.summary.formats == ["braintrust"]


def test_a_table_without_span_ids_says_what_to_export(importing):
    rows = ({"input": root.input, "output": root.output, "created": root.start.isoformat()} for root in ROOTS)
    summary = importing.contents(as_csv(rows)).summary
    assert (summary.advice, summary.errors, summary.traces) == ([NO_HIERARCHY], [], 2)


def test_a_pull_follows_the_cursor_in_the_header(importing, vendor, monkeypatch):
    def page(request):
        given = re.search(r"cursor: '(\d+)'$", request.asked["query"])
        rows, cursor = page_of(SPANS, given and given[1])
        return 200, {"data": rows}, {"x-bt-cursor": cursor} if cursor else {}

    monkeypatch.setenv("BRAINTRUST_API_URL", vendor.url)
    monkeypatch.setenv("BRAINTRUST_API_KEY", "key")
    vendor.routes |= {"/btql": page, "/v1/project": lambda _: {"objects": [{"id": "it's"}]}}
    assert_told(importing.pull("braintrust", project="desk", since=BEGAN))
    last = vendor.requests[-1]
    assert "project_logs('it\\'s') spans | filter: created >= '2026-07-20T13:31:26.122000Z'" in last.asked["query"]
    assert last.headers["Authorization"] == "Bearer key"
