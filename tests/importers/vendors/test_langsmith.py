import uuid

import pytest

from playhead.importers.vendors.langsmith import NO_PAYLOADS
from playhead.session.errors import NotFoundError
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

PROJECT = "3f2b8a34-7c1d-4e0f-9a55-0d6c1b2e7f10"


def run_id(span_id):
    return span_id and str(uuid.UUID(span_id * 2))


def lc(message):
    kind = {"system": "System", "user": "Human", "assistant": "AI", "tool": "Tool"}[message["role"]]
    fields = {"content": message.get("content", ""), "type": kind.lower()}
    if "tool_calls" in message:
        fields["additional_kwargs"] = {"tool_calls": message["tool_calls"]}
    if "tool_call_id" in message:
        fields["tool_call_id"] = message["tool_call_id"]
    return {
        "lc": 1,
        "type": "constructor",
        "id": ["langchain", "schema", "messages", f"{kind}Message"],
        "kwargs": fields,
    }


def run(step):
    row = {
        "id": run_id(step.id),
        "trace_id": run_id(step.parent or step.id),
        "parent_run_id": run_id(step.parent),
        "session_id": PROJECT,
        "name": step.name,
        "run_type": {"agent": "chain"}.get(step.kind, step.kind),
        "start_time": step.start.isoformat()[:-6],
        "end_time": step.end.isoformat()[:-6],
        "inputs": {"input": step.input},
        "outputs": {"output": step.output},
        "error": step.error,
        "extra": {"metadata": {"thread_id": CONVERSATION, "ls_model_name": MODEL}},
        "prompt_tokens": {"agent": 200, "llm": 100, "tool": 0}[step.kind],
        "completion_tokens": {"agent": 20, "llm": 10, "tool": 0}[step.kind],
    }
    if step.kind == "llm":
        row["inputs"] = {"messages": [list(map(lc, step.input["messages"]))]}
        row["outputs"] = {"generations": [[{"message": lc(step.output)}]]}
    if step.kind == "tool":
        message = {"type": "tool", "content": text(step.output), "tool_call_id": step.call_id, "status": "success"}
        row |= {"inputs": {"input": repr(step.input)}, "outputs": None if step.error else {"output": message}}
    return row


def renamed(step):
    row = run(step)
    row["token_usage"] = {name: row.pop(name) for name in ("prompt_tokens", "completion_tokens")}
    row["run_id"], row["custom_metadata"] = row.pop("id"), row.pop("extra")["metadata"]
    return row


def operations():
    for row in map(run, STEPS):
        yield {"operation": "patch", "id": row["id"]} | {
            name: row.pop(name) for name in ("outputs", "error", "end_time")
        }
        yield {"operation": "post"} | row


RUNS = list(map(run, STEPS))
SHAPES = {
    "runs": [as_jsonl(RUNS)],
    "runs as csv": [as_csv(RUNS)],
    "query page": [as_json({"runs": RUNS, "cursors": {"next": None}})],
    "run trees": [as_json(run(root) | {"child_runs": list(map(run, trace_of(root)[1:]))}) for root in ROOTS],
    "cli export": [as_jsonl(map(renamed, trace_of(root))) for root in ROOTS],
    "operation log": [as_jsonl(operations())],
    "operation log in two files": [as_jsonl(list(operations())[start::2]) for start in (0, 1)],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_conversation(importing, shape):
    imported = importing.contents(*SHAPES[shape])
    assert_told(imported)
    assert imported.summary.formats == ["langsmith"]


def test_the_project_is_not_taken_for_a_conversation(importing):
    assert importing.contents(as_jsonl(row | {"extra": {}} for row in RUNS)).summary.sessions == 2


def test_an_export_without_payloads_says_what_to_export(importing):
    rows = ({name: value for name, value in row.items() if name not in ("inputs", "outputs")} for row in RUNS)
    assert importing.contents(as_jsonl(rows)).summary.advice == [NO_PAYLOADS]


@pytest.fixture
def langsmith(vendor, monkeypatch):
    for name, value in {"ENDPOINT": f"{vendor.url}/api/v1", "API_KEY": "key", "WORKSPACE_ID": "team"}.items():
        monkeypatch.setenv(f"LANGSMITH_{name}", value)
    vendor.routes["/api/v1/sessions"] = lambda request: [{"id": PROJECT}] if request.asked["name"] == "desk" else []
    return vendor


def test_a_pull_selects_fields_and_reaches_past_the_default_day(importing, langsmith):
    def page(request):
        rows, cursor = page_of(RUNS if "min_start_time" in request.asked else [], request.asked.get("cursor"))
        rows = [row | {"parent_run_ids": list(filter(None, [row["parent_run_id"]]))} for row in rows]
        selected = [{name: row[name] for name in row if name.upper() in request.asked["selects"]} for row in rows]
        return {"items": selected, "next_cursor": cursor}

    langsmith.routes["/api/v2/runs/query"] = page
    assert_told(importing.pull("langsmith", project="desk"))
    last = langsmith.requests[-1]
    assert last.asked["project_ids"] == [PROJECT]
    assert (last.headers["x-api-key"], last.headers["X-Tenant-Id"]) == ("key", "team")


def test_a_server_without_the_v2_api_is_read_through_v1(importing, langsmith):
    def page(request):
        rows, cursor = page_of(RUNS, request.asked.get("cursor"))
        return {"runs": rows, "cursors": {"next": cursor}}

    langsmith.routes["/api/v1/runs/query"] = page
    assert_told(importing.pull("langsmith", project=PROJECT, since=BEGAN))
    assert langsmith.requests[-1].asked["start_time"] == "2026-07-20T13:31:26.122000Z"


def test_an_unknown_project_is_named(importing, langsmith):
    with pytest.raises(NotFoundError, match="no project named 'dusk'"):
        importing.pull("langsmith", project="dusk")
