import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playhead.secrets import MASK
from playhead.session.jsontext import canonical, dump
from tests.support.tapes import ask, call, recording, tape_of, thinking

SEARCH = {"type": "object", "properties": {"query": {"type": "string"}, "limit": {"default": 2}}}


def test_identical_calls_get_their_recordings_in_order_and_then_miss():
    session = recording(*(call("pop", result=letter) for letter in "ABC"))
    first, second = tape_of(session), tape_of(session)
    assert [ask(tape, "pop").step.result for _ in "ABC" for tape in (first, second)] == list("AABBCC")
    decision = ask(first, "pop")
    assert (decision.action, decision.miss.reason) == ("block", "exhausted")
    assert "reuse: true" in decision.miss.message


def test_a_failure_a_null_and_a_value_stay_distinct():
    tape = tape_of(
        recording(call("get", error="timed out", error_type="TimeoutError"), call("get"), call("get", {}, "ok"))
    )
    outcomes = [(d.action, d.step.result, d.step.error_type) for d in (ask(tape, "get") for _ in range(3))]
    assert outcomes == [("raise", None, "TimeoutError"), ("serve", None, None), ("serve", "ok", None)]


def test_parallel_calls_match_by_arguments_in_any_order_without_a_flag():
    tape = tape_of(recording(thinking(), call("search", {"q": "a"}, "A"), call("search", {"q": "b"}, "B")))
    steps = [ask(tape, "search", {"q": query}).step for query in "ba"]
    assert [(step.result, step.flags) for step in steps] == [("B", []), ("A", [])]


def test_a_result_served_on_the_other_side_of_another_call_is_flagged():
    tape = tape_of(recording(thinking(), call("refund"), thinking(), call("balance", result=0)))
    assert ask(tape, "balance").step.flags == ["out of order: recorded after refund, served before it"]
    assert ask(tape, "refund").step.flags == ["out of order: recorded before balance, served after it"]


def test_keys_ignore_key_order_whole_floats_and_defaults():
    tape = tape_of(recording(thinking(search=SEARCH), call("search", {"query": "x", "page": 10}, "found")))
    assert ask(tape, "search", {"page": 10.0, "limit": 2, "query": "x"}).step.result == "found"


@pytest.mark.parametrize(
    "arguments", [{"amount": 100}, {"amount": "10"}, {"amount": 10.01}, {"amount": 10, "force": None}, {}]
)
def test_a_near_recording_is_shown_and_never_served(arguments):
    decision = ask(tape_of(recording(call("refund", {"amount": 10}, "paid"))), "refund", arguments)
    assert (decision.action, decision.step.result) == ("block", None)
    assert decision.miss.nearest[0].arguments == {"amount": 10}


def test_true_is_not_one():
    assert ask(tape_of(recording(call("set", {"on": 1}))), "set", {"on": True}).action == "block"


def test_a_changed_default_misses():
    tape = tape_of(recording(thinking(search=SEARCH), call("search", {"query": "x"})))
    miss = ask(tape, "search", {"query": "x"}, defaults={"limit": 50}).miss
    assert [(d.path, d.recorded, d.actual) for d in miss.nearest[0].differences] == [("/limit", 2, 50)]


def test_a_rule_added_after_recording_applies_to_both_sides():
    session = recording(call("get", {"id": 7, "at": "2026-01-01T10:00"}, "seven"))
    now = {"id": 7, "at": "2027-03-04T11:00"}
    assert "differs in /at" in ask(tape_of(session), "get", now).miss.message
    rules = {"get": {"ignore": ["/at"]}}
    assert ask(tape_of(session, rules), "get", now).step.result == "seven"
    assert ask(tape_of(session, rules), "get", now | {"id": 8}).action == "block"


@pytest.mark.parametrize(
    ("normaliser", "recorded", "matching", "different"),
    [
        ("lowercase", "Paris", "PARIS", "Parma"),
        ("whitespace", "a  b", " a b\n", "ab"),
        ("words", "red, big", "Big red!", "big blue"),
        ("sort", [1, 2], [2, 1], [2, 2]),
        ({"round": 2}, 0.3, 0.1 + 0.2, 0.31),
        ({"mask": r"\d+"}, "job 1 done", "job 22 done", "job 1 lost"),
    ],
)
def test_normalisers(normaliser, recorded, matching, different):
    session = recording(call("f", {"rows": [{"x": recorded}]}))
    tape = tape_of(session, {"f": {"normalise": {"/rows/*/x": normaliser}}})
    assert [ask(tape, "f", {"rows": [{"x": x}]}).action for x in (different, matching)] == ["block", "serve"]


def test_wider_scopes_come_after_the_sessions_own_recording():
    own, member, past = (recording(call("get", result=name), id=name) for name in ("own", "member", "past"))
    tape = tape_of(own, {"get": {"scope": "agent"}}, [member], [past])
    steps = [ask(tape, "get").step for _ in range(4)]
    assert [(step.result, step.source) for step in steps] == [
        ("own", "recording"),
        ("member", "cohort"),
        ("past", "history"),
        (None, "blocked"),
    ]


def test_the_default_scope_never_reads_another_session():
    assert ask(tape_of(recording(), cohort=[recording(call("get"), id="other")]), "get").action == "block"


def test_reuse_repeats_the_latest_result():
    tape = tape_of(recording(call("get", result=1), call("get", result=2)), {"get": {"reuse": True}})
    steps = [ask(tape, "get").step for _ in range(3)]
    assert [(step.result, step.flags) for step in steps] == [(1, []), (2, []), (2, ["reused"])]


def test_equally_named_tools_on_two_servers_do_not_cross():
    session = recording(call("get", result="crm", server="crm"), call("get", result="erp", server="erp"))
    tape = tape_of(session, servers=["crm", "erp"])
    assert [ask(tape, "get", server="erp").step.result for _ in range(2)] == ["erp", None]


def test_a_placeholder_is_never_served():
    decision = ask(tape_of(recording(call("get", result="[Scrubbed]", unservable="scrubbed"))), "get")
    assert (decision.action, decision.miss.reason) == ("block", "unservable")


def test_a_masked_argument_matches_under_any_key_and_is_journalled_masked():
    step = ask(tape_of(recording(call("login", {"api_key": MASK}, "in"))), "login", {"api_key": "hunter2-hunter2"}).step
    assert (step.result, step.arguments) == ("in", {"api_key": MASK})


def test_static_cases():
    cases = [
        {"exact": {"id": 1}, "result": "one"},
        {"subset": {"id": 2}, "sequence": [{"error": "busy"}, {"result": "two"}]},
    ]
    tape = tape_of(recording(), {"get": {"policy": "static", "cases": cases}})
    asked = [{"id": 1.0}, {"id": 1, "x": 0}, {"id": 2, "x": 0}, {"id": 2}, {"id": 2}]
    decisions = [ask(tape, "get", arguments) for arguments in asked]
    assert [decision.action for decision in decisions] == ["serve", "block", "raise", "serve", "block"]
    assert decisions[3].step.source == "static"
    assert "sequence is used up" in decisions[4].miss.message


@pytest.mark.parametrize(
    ("on_miss", "action"), [("fail", "block"), ("error_result", "raise"), ("passthrough", "run"), ("llm", "invent")]
)
def test_every_miss_is_reported_whatever_answers_it(on_miss, action):
    tape = tape_of(recording(), {"default": {"on_miss": on_miss}})
    assert ask(tape, "delete").action == action
    assert [miss.tool for miss in tape.misses] == ["delete"]


def test_a_narrower_rule_never_inherits_leave_to_run_the_tool():
    tape = tape_of(recording(), {"default": {"policy": "passthrough"}, "issue_*": {"ignore": ["/note"]}})
    assert [ask(tape, tool).action for tool in ("search", "issue_refund")] == ["run", "block"]


def test_unused_recordings_are_reported():
    tape = tape_of(recording(call("a"), call("b", {"x": 1})))
    ask(tape, "a")
    assert [(request.tool, request.arguments) for request in tape.unused()] == [("b", {"x": 1})]


_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text("abé 1"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("xyz/~"), inner, max_size=3),
    max_leaves=5,
)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.dictionaries(st.sampled_from("pq"), _values), max_size=8), st.randoms())
def test_any_order_of_the_recorded_calls_is_served_once_each_and_first_in_first_out(calls, random):
    tape = tape_of(recording(*(call("f", arguments, {"z": n, "a": 1}) for n, arguments in enumerate(calls))))
    served = {}
    for arguments in random.sample(calls, len(calls)):
        result = ask(tape, "f", dict(reversed(arguments.items()))).step.result
        assert dump(result).startswith('{"z"')
        assert canonical(calls[result["z"]]) == canonical(arguments)
        served.setdefault(canonical(arguments), []).append(result["z"])
    assert all(order == sorted(set(order)) for order in served.values())
    assert tape.unused() == []
