import re
import time
import uuid
from datetime import UTC, datetime

import pytest

from playhead.misses import advise
from playhead.session.messages import ToolRequest
from playhead.session.replay import Difference, Replay
from playhead.session.runs import CaseResult, CohortRef, Run, RunHeader, Trial
from tests.support.tapes import ask, call, recording, tape_of

NOW = datetime.now(UTC)
OLD_ID, NEW_ID = str(uuid.uuid4()), str(uuid.uuid4())


def replay_of(recorded, actual, rules=None, input="Hello."):
    session = recording(call("f", recorded), input=input, start_ns=time.time_ns())
    tape = tape_of(session, rules)
    ask(tape, "f", actual)
    return Replay(status="diverged", session=session, misses=tape.misses, unused=tape.unused())


def advice_on(*replays, trials=1, **configuration):
    cases = [
        CaseResult(id=f"case-{number}", candidate=[Trial(status=replay.status, replay=replay)] * trials)
        for number, replay in enumerate(replays)
    ]
    return advise(Run(RunHeader(id="run", cohort=CohortRef(name="c"), configuration=configuration), cases))


@pytest.mark.parametrize(
    ("recorded", "actual", "rule"),
    [
        ({"city": "paris"}, {"city": "Paris"}, {"normalise": {"/city": ["lowercase"]}}),
        ({"sql": "a  b"}, {"sql": "a b"}, {"normalise": {"/sql": ["whitespace"]}}),
        ({"tags": ["a", "b"]}, {"tags": ["b", "a"]}, {"normalise": {"/tags": ["sort"]}}),
        ({"x": 0.3}, {"x": 0.1 + 0.2}, {"normalise": {"/x": [{"round": 9}]}}),
        ({"query": "red big"}, {"query": "big red"}, {"normalise": {"/query": ["words"]}}),
        ({"query": "damaged item refund"}, {"query": "refunds for damaged goods"}, {"ignore": ["/query"]}),
        ({"id": 7, "at": "2020-01-01T10:00:00"}, {"id": 7, "at": NOW.isoformat()}, {"ignore": ["/at"]}),
        ({"id": 7}, {"id": 7, "sent": time.time() * 1000}, {"ignore": ["/sent"]}),
        ({"rows": [{"key": OLD_ID}]}, {"rows": [{"key": NEW_ID}]}, {"ignore": ["/rows/*/key"]}),
        ({"requestId": "a1"}, {"requestId": "b2"}, {"ignore": ["/requestId"]}),
    ],
)
def test_the_narrowest_rule_is_proposed_and_works(recorded, actual, rule):
    advice = advice_on(replay_of(recorded, actual))
    assert (advice.resolved, advice.rules) == (1, {"tools": {"f": rule}})
    assert replay_of(recorded, actual, advice.rules["tools"]).misses == []


def test_a_date_inside_text_is_masked_and_the_rest_still_counts():
    recorded, actual = {"note": "Closed on 2020-01-01"}, {"note": f"Closed on {NOW.date()}"}
    rules = advice_on(replay_of(recorded, actual)).rules["tools"]
    assert not replay_of(recorded, actual, rules).misses
    assert replay_of(recorded, {"note": f"Opened on {NOW.date()}"}, rules).misses


@pytest.mark.parametrize(
    ("recorded", "actual"),
    [
        ({"amount": 10}, {"amount": 100}),
        ({"order": "A-1"}, {"order": "A-2"}),
        ({"order": OLD_ID}, {"order": NEW_ID}),
        ({"depart": "2030-05-01"}, {"depart": "2030-05-02"}),
        ({"query": "refund 10 EUR"}, {"query": "refund 100 EUR"}),
        ({"name": "Ada Byron"}, {"name": "Alan Turing"}),
        ({"id": 7}, {"id": 7, "force": True}),
        ({"query": "a", "amount": 1}, {"query": "b", "amount": 2}),
    ],
)
def test_no_rule_hides_a_real_change(recorded, actual):
    advice = advice_on(replay_of(recorded, actual, input=f"Cancel {NEW_ID}."))
    assert (advice.misses, advice.resolved, advice.rules) == (1, 0, {})
    assert "real change" in advice.groups[0].remedy


def test_misses_group_by_tool_and_field_and_trials_count_once():
    reworded = replay_of({"query": "a"}, {"query": "b"})
    advice = advice_on(reworded, reworded, replay_of({"n": 1}, {"n": 2}), trials=3)
    assert [(group.fields, group.misses, group.resolved) for group in advice.groups] == [
        (["/query"], 2, 2),
        (["/n"], 1, 0),
    ]


def test_the_proposal_keeps_the_rules_in_force():
    rules = {"default": {"ignore": ["/at"]}, "f": {"reuse": True}}
    advice = advice_on(replay_of({"query": "a", "at": 1}, {"query": "b", "at": 2}, rules), tools=rules)
    assert advice.rules == {"tools": {"f": {"reuse": True, "ignore": ["/at", "/query"]}}}


def prompt_advice(recorded, actual):
    differences = [Difference("/system", recorded, actual)]
    return advice_on(Replay(status="completed", session=recording(), prompt_differences=differences))


def test_a_prompt_pattern_matches_only_where_the_date_moved():
    template = "Sales end 2026-12-24. Today is {}. Be kind."
    advice = prompt_advice(template.format("2026-01-01"), template.format("2027-02-03"))
    (pattern,) = advice.rules["prompt"]["ignore"]
    assert re.sub(pattern, "", template.format("2027-02-03")) == "Sales end 2026-12-24. . Be kind."
    assert advice.prompts_resolved == 1


def test_an_edited_prompt_gets_no_pattern():
    advice = prompt_advice("On 2026-01-01 refund up to 100.", "On 2027-02-03 refund up to 200.")
    assert (advice.prompts_differing, advice.prompts_resolved, advice.rules) == (1, 0, {})


def test_unused_recordings_are_counted_by_tool():
    replay = Replay(status="completed", session=recording(), unused=[ToolRequest("get", {}), ToolRequest("get", {})])
    (unused,) = advice_on(replay, replay).unused
    assert (unused.tool, unused.calls, unused.cases) == ("get", 4, ["case-0", "case-1"])
