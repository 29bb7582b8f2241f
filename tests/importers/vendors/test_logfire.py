import json
import sqlite3

import pytest

from playhead.importers.vendors.logfire import FEW_COLUMNS
from tests.importers.story import CONVERSATION, MODEL, STEPS, as_csv, as_json, as_jsonl, assert_told


def with_parts(message):
    if message["role"] == "tool":
        part = {"type": "tool_call_response", "id": message["tool_call_id"], "result": message["content"]}
        return {"role": "user", "parts": [part]}
    calls = [{"type": "tool_call", "id": call["id"], **call["function"]} for call in message.get("tool_calls", ())]
    return {"role": message["role"], "parts": calls or [{"type": "text", "content": message["content"]}]}


def attributes(step):
    if step.kind == "agent":
        return {
            "gen_ai.conversation.id": CONVERSATION,
            "gen_ai.operation.name": "invoke_agent",
            "final_result": step.output,
        }
    if step.kind == "tool":
        named = {"gen_ai.tool.name": step.name, "gen_ai.tool.call.id": step.call_id}
        return named | {"tool_arguments": step.input, "tool_response": step.output}
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": MODEL,
        "gen_ai.input.messages": list(map(with_parts, step.input["messages"])),
        "gen_ai.output.messages": json.dumps([with_parts(step.output)]),
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.output_tokens": 10,
    }


def record(step):
    return {
        "trace_id": step.trace,
        "span_id": step.id,
        "parent_span_id": step.parent,
        "kind": "span",
        "span_name": "running tool" if step.kind == "tool" else step.name,
        "message": step.name,
        "start_timestamp": step.start.isoformat(),
        "end_timestamp": step.end.isoformat(),
        "level": 17 if step.error else 9,
        "is_exception": bool(step.error),
        "exception_message": step.error,
        "service_name": "desk",
        "attributes": attributes(step),
    }


RECORDS = list(map(record, STEPS))
STREAM = [{"type": "schema"}, {"type": "data", "rows": RECORDS[:3]}, {"type": "data", "rows": RECORDS[3:]}]
SHAPES = {
    "query": [as_json({"schema": {"fields": []}, "data": RECORDS})],
    "v1 query": [
        as_json({"columns": [{"name": name, "values": [row[name] for row in RECORDS]} for name in RECORDS[0]]})
    ],
    "stream": [as_jsonl([*STREAM, {"type": "end"}])],
    "csv": [as_csv(RECORDS)],
    "saved rows": [as_jsonl(row | {"attributes": json.dumps(row["attributes"])} for row in RECORDS)],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_conversation(importing, shape):
    imported = importing.contents(*SHAPES[shape])
    assert_told(imported)
    assert (imported.summary.formats, imported.sessions[0].agent) == (["logfire"], "desk")


@pytest.mark.parametrize(
    ("ending", "cause"), [([], "no `end` line"), ([{"type": "error", "message": "out of memory"}], "out of memory")]
)
def test_a_stream_that_broke_off_is_reported_and_its_rows_are_kept(importing, ending, cause):
    summary = importing.contents(as_jsonl(STREAM + ending)).summary
    assert [cause in error.cause for error in summary.errors] == [True]
    assert summary.spans == len(RECORDS)


def test_a_scrubbed_session_id_groups_nothing(importing):
    scrubbed = as_jsonl(RECORDS).replace(CONVERSATION, "[Scrubbed due to 'session']")
    assert importing.contents(scrubbed).summary.sessions == 2


def test_a_query_of_too_few_columns_says_what_to_export(importing):
    rows = ({name: row[name] for name in ("trace_id", "span_id", "span_name")} for row in RECORDS)
    assert importing.contents(as_csv(rows)).summary.advice == [FEW_COLUMNS]


def test_a_pull_pages_in_sql_past_a_cap_and_through_equal_times(importing, vendor, monkeypatch):
    logs = [RECORDS[0] | {"span_id": f"{n:016x}", "kind": "log", "attributes": {}} for n in range(1, 6)]

    def query(request):
        database = sqlite3.connect(":memory:")
        database.execute("create table records (start_timestamp, trace_id, span_id, whole)")
        rows = [(row["start_timestamp"], row["trace_id"], row["span_id"], json.dumps(row)) for row in RECORDS + logs]
        database.executemany("insert into records values (?, ?, ?, ?)", rows)
        return {"data": [json.loads(row[-1]) for row in database.execute(request.asked["sql"]).fetchmany(3)]}

    monkeypatch.setenv("LOGFIRE_BASE_URL", vendor.url)
    monkeypatch.setenv("LOGFIRE_READ_TOKEN", "token")
    vendor.routes["/v2/query"] = query
    imported = importing.pull("logfire")
    assert_told(imported)
    assert imported.summary.spans == len(RECORDS + logs)
    assert all({"limit", "min_timestamp"} <= request.asked.keys() for request in vendor.requests)
