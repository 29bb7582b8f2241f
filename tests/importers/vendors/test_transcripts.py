import json

import pytest

from tests.importers.story import MESSAGES, TOOLS, TURNS, as_csv, as_json, as_jsonl, outline

SHAPES = {
    "benchmark records": [as_json([{"task_id": 0, "reward": 1.0, "info": {}, "traj": MESSAGES}])],
    "fine-tuning lines": [as_jsonl([{"messages": MESSAGES, "tools": TOOLS}])],
    "a bare list": [as_json(MESSAGES)],
    "a list on each line": [as_jsonl([MESSAGES])],
    "a list of lists": [as_json([MESSAGES])],
    "a message on each line": [as_jsonl(MESSAGES)],
    "a column of a table": [as_csv([{"id": "7", "messages": MESSAGES}])],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_conversation(importing, shape):
    imported = importing.contents(*SHAPES[shape])
    (session,) = imported.sessions
    assert (imported.summary.formats, imported.summary.errors, session.replayable) == (["chat-transcripts"], [], True)
    assert outline(session)[0] == TURNS[0]
    assert [call.text for call in session.tool_calls] == [MESSAGES[3]["content"], "too late"]


def test_a_reused_call_id_is_paired_with_the_nearest_call(importing):
    (session,) = importing.contents(json.dumps(MESSAGES[:-1]).replace("call_1", "call_0")).sessions
    assert [call.text for call in session.tool_calls] == [MESSAGES[3]["content"], "too late"]


def test_trials_that_went_alike_stay_apart_and_a_copy_does_not(importing):
    trials = [{"trial": trial, "traj": MESSAGES} for trial in (0, 1)]
    assert len(importing.contents(as_json(trials), as_jsonl(trials)).sessions) == 2
