import json
import random

import pytest

from tests.support.traces import PRODUCERS, sessions_from, spans_of, truth_of

WITH_CONTENT = [producer for producer in PRODUCERS if producer != "pydantic_ai_no_content"]


def calls(pairs):
    """The truth includes a default that the model never sent."""
    return sorted((tool, json.dumps({k: v for k, v in given.items() if k != "limit"})) for tool, given in pairs)


@pytest.mark.parametrize("producer", WITH_CONTENT)
def test_sessions_match_what_really_happened(producer):
    for session, truth in zip(sessions_from(spans_of(producer)), truth_of(producer), strict=True):
        assert [turn.input for turn in session.turns] == truth["inputs"]
        assert [turn.output for turn in session.turns] == truth["outputs"]
        assert len(session.model_calls) == truth["model_calls"]
        assert calls((call.tool, call.arguments) for call in session.tool_calls) == calls(
            (call["tool"], call["arguments"]) for call in truth["tool_calls"]
        )
        assert all(call.requested and (call.text or producer == "mastra") for call in session.tool_calls)
        assert session.usage.input_tokens > 0
        assert (session.replayable, session.problems) == (True, [])


@pytest.mark.parametrize("producer", PRODUCERS)
def test_order_and_duplicates_change_nothing(producer):
    spans = spans_of(producer)
    shuffled = spans * 2
    random.Random(1).shuffle(shuffled)
    assert sessions_from(shuffled) == sessions_from(spans)


def test_content_off_names_the_producers_setting():
    (session,) = sessions_from(spans_of("pydantic_ai_no_content"))
    assert not session.replayable
    assert "include_content=True" in session.problems[0].remedy
    assert len(session.model_calls) == len(session.tool_calls) == 4
    assert all(call.unservable for call in session.tool_calls)
