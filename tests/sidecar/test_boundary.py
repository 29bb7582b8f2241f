import sys

import pytest

from tests.support.project import OWN_AGENTS, replay_of, routes_of
from tests.support.puppet import calls, question, results, says

TWO_TURNS = [["Refund A-1", "Refund A-2"]]


def test_an_unchanged_replay_needs_no_model_and_runs_no_tool(plain, puppet):
    project = plain(TWO_TURNS)
    asked = puppet.requests()
    run = project.run(env={"OPENAI_BASE_URL": "", "OPENAI_API_KEY": ""})
    assert [case["outputs"] for case in run["cases"]] == project.answers
    assert (run["model_calls"], puppet.requests()) == ({"recorded": 6, "live": 0}, asked)
    assert (routes_of(run), project.tools_run(), len(project.sessions())) == ({"boundary"}, [], 1)


@pytest.mark.parametrize("how", ["plain", "stream"])
@pytest.mark.parametrize("protocol", ["chat", "azure", "responses", "messages", "gemini"])
@pytest.mark.parametrize("mode", ["live", pytest.param("first step recorded", marks=pytest.mark.slow)])
def test_official_clients(plain, puppet, protocol, how, mode):
    project = plain(TWO_TURNS)
    agent = {"command": [sys.executable, str(OWN_AGENTS / "sdk.py"), protocol, how, "{turns}"]}
    settings = {"model": "live"} if mode == "live" else {"live": {"from_step": 6}}
    (case,) = project.run(agent=agent, evaluators=["no_error"], **settings)["cases"]
    printed = replay_of(case)["stdout"].splitlines()
    assert [line.replace(" ", "") for line in printed] == [line.replace(" ", "") for line in project.answers[0]]
    assert replay_of(case)["live_model_calls"] == (6 if mode == "live" else 3)
    assert "the-real-key" in str(puppet.headers[-1])
    assert project.tools_run() == []


def test_a_changed_prompt_goes_live_and_never_gets_the_old_answer(plain):
    project = plain()
    run = project.run(env={"PROMPT": "You work at a store."})
    assert run["model_calls"]["recorded"] == 0
    assert "/system was 'You work at a shop.'" in replay_of(run["cases"][0])["went_live"]
    run = project.run(env={"PROMPT": "You work at a store."}, model="recorded", exits=1)
    assert {case["status"] for case in run["cases"]} == {"diverged"}
    run = project.run(env={"PROMPT": "You work at a store."}, prompt={"ignore": ["shop|store"]})
    assert run["model_calls"]["live"] == 0


def test_needing_a_live_model_without_a_key_is_unjudged(plain):
    run = plain().run(env={"OPENAI_BASE_URL": "", "OPENAI_API_KEY": ""}, override={"model": "small"}, exits=2)
    assert "OPENAI_API_KEY" in run["cases"][0]["reason"]


def test_overrides_reach_the_model(plain, puppet):
    project = plain([["Refund A-5"]])
    override = {"model": {"other": "x"}, "system_prompt": "Be kind.", "input": "Do refund A-5", "params": {"seed": 7}}
    project.run(override=override, evaluators=["no_error"])
    sent = next(body for body in puppet.bodies if "seed" in body)
    assert (sent["model"], [message["content"] for message in sent["messages"]]) == (
        "large",
        ["Be kind.", "Do refund A-5"],
    )


def test_a_call_with_no_recording_is_blocked(plain):
    project = plain()
    worst, other = project.run(override={"model": "small"}, exits=1)["cases"]
    assert (worst["status"], worst["change"], other["change"]) == ("diverged", "regressed", "same")
    assert (worst["misses"][0]["tool"], project.tools_run()) == ("issue_refund", [])


def test_rate_limits_are_waited_out_and_the_spend_cap_stops_the_run(plain, puppet):
    project = plain([["Refund A-1"]])
    puppet.failures = [429, 429, 503]
    assert project.run(model="live")["model_calls"]["live"] == 3
    live = {"max_spend": 0.001, "prices": {"large": {"input": 10, "output": 10}}}
    (case,) = project.run(model="live", live=live, exits=2)["cases"]
    assert "max_spend" in case["reason"]


def test_hidden_steps_are_capped(plain, puppet):
    project = plain([["Refund A-5"]])
    puppet.script = lambda request: calls(("lookup_order", {"order_id": "A-5"}))
    settings = {"model": "live", "live": {"max_steps": 3}, "tools": {"lookup_order": {"reuse": True}}}
    assert "after 3 steps" in project.run(exits=2, **settings)["cases"][0]["reason"]


def test_a_reply_that_mixes_released_and_held_calls_is_split(plain, puppet):
    both = [("lookup_order", {"order_id": "A-1"}), ("issue_refund", {"order_id": "A-1", "amount": 5})]
    puppet.script = lambda request: says(f"{len(results(request))} results") if results(request) else calls(*both)
    project = plain([["Refund A-1"]])
    (case,) = project.run(tools={"lookup_order": {"policy": "passthrough"}}, evaluators=["no_error"])["cases"]
    assert case["outputs"] == ["2 results"]
    assert {call["tool"] for call in project.tools_run()} == {"lookup_order"}


def test_an_agent_that_keeps_only_questions_and_answers(plain):
    project = plain(TWO_TURNS, HABIT="forgets")
    run = project.run()
    assert (run["cases"][0]["outputs"], run["model_calls"]["live"]) == (project.answers[0], 0)


@pytest.mark.parametrize(("habit", "why"), [("trims", "trims its history"), ("shouts", "rewrote an answer")])
def test_history_that_cannot_be_spliced_is_refused_with_a_remedy_that_works(plain, habit, why):
    project = plain(TWO_TURNS, HABIT=habit)
    (case,) = project.run(exits=2)["cases"]
    assert why in case["reason"] and "hooks.functions" in case["reason"]
    run = project.run(hooks={"functions": ["shop:lookup_order", "shop:issue_refund"]})
    assert (run["cases"][0]["outputs"], run["model_calls"]["live"]) == (project.answers[0], 0)
    assert project.tools_run() == []


def parsed_from_text(request):
    text = question(request)
    return says(text if text.startswith("Observation") else f"Action: lookup {text.split()[-1]}")


@pytest.mark.parametrize("habit", ["prefetches", "parses"])
def test_a_tool_that_no_model_call_asked_for(plain, puppet, habit):
    puppet.script = parsed_from_text if habit == "parses" else puppet.script
    project = plain(TWO_TURNS, HABIT=habit)
    (case,) = project.run(exits=2)["cases"]
    assert "hooks: {functions: [my_module:lookup_order]}" in case["reason"]
    run = project.run(hooks={"functions": ["shop:lookup_order"]})
    assert (run["cases"][0]["outputs"], run["model_calls"]["live"]) == (project.answers[0], 0)
    assert "has no lookup" in project.run(hooks={"functions": ["lookup_order=shop:lookup"]}, exits=64)
    assert project.tools_run() == []


def test_a_tool_span_that_the_journal_lacks_is_a_bypass(plain):
    project = plain([["Refund A-1"]])
    assert "Bypass detected" in project.run(env={"HABIT": "prefetches"}, exits=2)


def test_with_no_agent_at_all(plain):
    project = plain([*TWO_TURNS, ["Refund A-5"]])
    run = project.run(agent="recorded", model="recorded")
    assert sorted(case["outputs"] for case in run["cases"]) == sorted(project.answers)
    worst, _ = project.run(agent="recorded", override={"model": "small"}, exits=1)["cases"]
    assert worst["misses"][0]["tool"] == "issue_refund"


def test_an_agent_that_goes_around_the_sidecar_is_never_green(plain, puppet):
    project = plain([["Refund A-1"]])
    direct, asked = {"DIRECT_URL": f"{puppet.url}/v1"}, puppet.requests()
    (case,) = project.run(env=direct, exits=1)["cases"]
    assert ("The fence blocked" in case["reason"], puppet.requests(), project.tools_run()) == (True, asked, [])

    assert "That is a model provider" in replay_of(case)["blocked_connections"][0]["remedy"]
    for address in ("bedrock-runtime.invalid:443", puppet.url.removeprefix("http://")):
        (case,) = project.run(env=direct, network={"allow": [address]}, exits=2)["cases"]
        assert "issue_refund, lookup_order would really run" in case["reason"]
    named = {"functions": ["shop:lookup_order", "shop:issue_refund"]}
    assert project.run(env=direct, network="open", hooks=named)["cases"][0]["outputs"] == project.answers[0]
    assert project.tools_run() == []
    assert "Bypass detected" in project.run(env=direct, network="open", exits=2)


def test_a_tool_that_the_agent_no_longer_offers_is_not_served(plain):
    project = plain([["Refund A-1"]])
    (case,) = project.run(env={"HABIT": "cannot_refund"}, exits=2)["cases"]
    assert (case["status"], "does not offer" in case["misses"][0]["message"]) == ("diverged", True)
