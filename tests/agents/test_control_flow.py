"""Frameworks' handoffs, sub-agents and structured output replay correctly, or are refused with the remedy."""

import pytest

from tests.support.desk import agent_command
from tests.support.project import OWN_AGENTS, Project, replay_of
from tests.support.puppet import calls, question, refunds, results, says

pytestmark = pytest.mark.slow


def script(request):
    offered, seen = [tool.name for tool in request.tools], results(request)
    if "transfer_to_clerk" in offered:
        return calls(("transfer_to_clerk", {}))
    if "ask_clerk" in offered:
        return says(f"The clerk says: {seen[0]}") if seen else calls(("ask_clerk", {"input": question(request)}))
    if "final_result" in offered and seen:
        return calls(("final_result", {"order_id": "A-1", "amount": 5.0}))
    request.messages = [message for message in request.messages if '"assistant"' not in message.text]
    return refunds(request)


def record(puppet, environment, name, habit, turns=("Refund A-1",)):
    puppet.script = script
    project = Project([agent_command(environment)[0], OWN_AGENTS / name], puppet, HABIT=habit)
    (project.answers,) = project.record([list(turns)])
    return project


@pytest.mark.parametrize(("habit", "tool"), [("handoff", "transfer_to_clerk"), ("sub-agent", "ask_clerk")])
def test_handoffs_and_sub_agents(puppet, habit, tool):
    project = record(puppet, "openai_agents_openinference", "agents_sdk.py", habit)
    run = project.run()
    assert (run["cases"][0]["outputs"], run["model_calls"]["live"]) == (project.answers, 0)

    no_hook = {"disable": ["openai_agents"]}
    (case,) = project.run(hooks=no_hook, exits=2)["cases"]
    assert f"tools: {{{tool}: {{policy: agent}}}}" in case["reason"]
    (case,) = project.run(hooks=no_hook, tools={tool: {"policy": "agent"}})["cases"]
    assert case["outputs"] == project.answers
    assert project.tools_run() == []


@pytest.mark.parametrize("disabled", [[], ["openai_agents"]])
def test_previous_response_id(puppet, disabled):
    project = record(puppet, "openai_agents_openinference", "agents_sdk.py", "chained", ["Refund A-1", "Refund A-2"])
    for mode, live in (("auto", 0), ("live", 6)):
        run = project.run(hooks={"disable": disabled}, model=mode)
        assert (run["cases"][0]["outputs"], run["model_calls"]["live"]) == (project.answers, live)
    assert project.tools_run() == []


def test_structured_output(puppet):
    project = record(puppet, "pydantic_ai_logfire", "typed.py", "structured")
    (case,) = project.run()["cases"]
    assert replay_of(case)["stdout"].splitlines() == project.answers
    (case,) = project.run(hooks={"disable": ["pydantic_ai"]}, exits=2)["cases"]
    assert "final_result: {policy: agent}" in case["reason"]
    assert project.tools_run() == []


def test_an_output_function_is_a_real_tool(puppet):
    project = record(puppet, "pydantic_ai_logfire", "typed.py", "pays")
    (case,) = project.run(exits=2)["cases"]
    assert "final_result" in case["reason"]
    assert project.tools_run() == []


def test_a_retriever_replays_like_a_tool(puppet):
    project = record(puppet, "langgraph_openinference", "retrieving.py", "")
    run = project.run()
    assert (run["cases"][0]["outputs"], run["model_calls"]["live"]) == (project.answers, 0)
    (case,) = project.run(hooks={"disable": ["langchain"]}, exits=2)["cases"]
    assert "no model call asked for Policies" in case["reason"]
    assert project.tools_run() == []
