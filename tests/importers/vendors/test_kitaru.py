import pytest

from tests.importers.story import CONVERSATION, MODEL, ROOTS, STEPS, TURNS, as_jsonl, assert_told, outline

INDEXES = {step.id: 10 * number for number, step in enumerate(STEPS)}


def node(step):
    return {
        "index": INDEXES[step.id],
        "parent_index": INDEXES.get(step.parent),
        "node_type": {"agent": "span", "llm": "llm_call", "tool": "tool_call"}[step.kind],
        "name": step.name,
        "status": "failed" if step.error else "completed",
        "error": step.error,
        "trace_id": step.trace,
        "started_at": step.start.isoformat(),
        "ended_at": step.end.isoformat(),
        "inputs": step.input,
        "outputs": step.output,
        "attributes": {},
    } | ({"model": MODEL, "tokens": {"input_tokens": 100, "output_tokens": 10}} if step.kind == "llm" else {})


def session(nodes, **fields):
    turns = [{"source_trace_id": root.trace, "inputs": root.input, "outputs": root.output} for root in ROOTS]
    whole = {"external_id": CONVERSATION, "status": "completed", "inputs": {"schema_version": 1, "turns": turns}}
    return whole | {"outputs": ROOTS[-1].output, "nodes": nodes} | fields


def bare(step):
    return {name: value for name, value in node(step).items() if name not in ("started_at", "ended_at")}


NODES = list(map(node, STEPS))
SHAPES = {
    "imported turns": [as_jsonl([session(NODES)])],
    "no times, in any order": [as_jsonl([session(list(map(bare, reversed(STEPS))))])],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_conversation(importing, shape):
    imported = importing.contents(*SHAPES[shape])
    assert_told(imported)
    assert imported.summary.formats == ["kitaru"]


def test_selectors_name_the_text_of_a_session_that_has_only_tool_calls(importing):
    texts = {"inputs": {"a/b": [ROOTS[0].input], "user": "u"}, "outputs": {"text": ROOTS[0].output, "score": 1}}
    selectors = {"input_text_selector": "/a~1b/0", "output_text_selector": "/text"}
    (found,) = importing.contents(
        as_jsonl([session([NODES[2] | {"parent_index": None}], **texts, **selectors)])
    ).sessions
    assert outline(found) == TURNS[:1]


def test_a_bad_node_costs_its_whole_session_and_no_other(importing):
    broken = session([*NODES, {"index": 99}], external_id="other")
    imported = importing.contents(as_jsonl([broken, session(NODES)]))
    assert [(error.line, error.cause) for error in imported.summary.errors] == [
        (1, "kitaru: `node_type` is missing; export it too")
    ]
    assert [outline(found) for found in imported.sessions] == [TURNS]
