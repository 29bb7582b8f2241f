"""Every refund desk agent, unedited and in an environment of its own."""

import shutil
from pathlib import Path

import pytest
import yaml

from tests.support.desk import CONVERSATIONS, agent_command
from tests.support.processes import playhead
from tests.support.project import Project, replay_of, routes_of
from tests.support.traces import PRODUCERS

pytestmark = pytest.mark.slow

AGENTS = [name for name in PRODUCERS if name != "pydantic_ai_no_content"]
HOOKS = {
    "pydantic_ai": "pydantic_ai",
    "langgraph": "langchain",
    "openai_agents": "openai_agents",
    "google": "google_adk",
}
# Their spans lack the tools' definitions, so no request can be shown to be unchanged.
PARTIAL_REQUESTS = {"plain_openai_otel", "mastra"}


def hook_of(name):
    return next((hook for start, hook in HOOKS.items() if name.startswith(start)), None)


def recorded(name, model, command=None):
    command = command or agent_command(name)
    project = Project(command, model)
    project.answers = project.record(grpc="proto.grpc" in Path(command[1]).read_text())
    return project


@pytest.mark.parametrize("name", AGENTS)
def test_it_replays_and_no_tool_runs(name, model):
    project = recorded(name, model)
    sessions = project.sessions()
    assert sorted([turn["input"] for turn in each["turns"]] for each in sessions) == sorted(CONVERSATIONS)
    steps = [step for each in sessions for turn in each["turns"] for step in turn["steps"]]
    assert sum(step["kind"] == "tool" for step in steps) == len(project.recorded_tools) == 13

    asked = model.requests()
    run = project.run()
    assert sorted(case["outputs"] for case in run["cases"]) == sorted(project.answers)
    assert routes_of(run) == {"hook" if hook_of(name) else "boundary"}
    if name == "google_adk":  # its OpenAI client adds a token limit that the spans lack
        assert "the spans don't hold /params/max_tokens" in replay_of(run["cases"][0])["went_live"]
        assert project.run(model="recorded")["model_calls"] == {"recorded": 14, "live": 0}
    elif name not in PARTIAL_REQUESTS:
        assert [replay_of(case)["went_live"] for case in run["cases"]] == [None] * 4
        assert (run["model_calls"], model.requests()) == ({"recorded": 14, "live": 0}, asked)

    hasty = project.run(override={"model": "hasty"}, exits=1)
    misses = [(miss["tool"], miss["arguments"]["order_id"]) for case in hasty["cases"] for miss in case["misses"]]
    assert misses == [("issue_refund", "A-1005")]
    assert project.tools_run() == []


@pytest.mark.parametrize(
    "name", ["pydantic_ai_native", "langgraph_openinference", "openai_agents_logfire", "google_adk"]
)
def test_with_its_hook_off_the_boundary_answers(name, model):
    project = recorded(name, model)
    run = project.run(hooks={"disable": [hook_of(name)]})
    assert sorted(case["outputs"] for case in run["cases"]) == sorted(project.answers)
    assert (routes_of(run), project.tools_run()) == ({"boundary"}, [])


@pytest.mark.parametrize("name", [name for name in AGENTS if name not in PARTIAL_REQUESTS])
def test_one_changed_word_goes_live(name, model):
    program, script = agent_command(name)
    shutil.copytree(Path(script).parent, "agent", symlinks=True, ignore=shutil.ignore_patterns("node_modules"))
    Path("agent/node_modules").symlink_to(Path(script).parent / "node_modules")
    project = Project([program, Path("agent", Path(script).name).absolute()], model)
    project.record(CONVERSATIONS[1:2], grpc="proto.grpc" in Path(script).read_text())
    sources = {path: path.read_text() for path in Path("agent").glob("*.*")}
    for old, new, field in [("Check the order", "Verify the order", "/system"), ("Pay money", "Give money", "/tools")]:
        for path, text in sources.items():
            path.write_text(text.replace(old, new))
        (case,) = project.run()["cases"]
        assert field in replay_of(case)["went_live"]
    assert project.tools_run() == []


def test_an_mcp_agent_needs_no_hook_and_no_server(model):
    project = recorded("pydantic_ai_mcp", model)
    wire = {"mcp": {"desk": {"env": "DESK_MCP_URL"}}}
    run = project.run(wire=wire, hooks={"disable": ["pydantic_ai", "mcp"]})
    assert sorted(case["outputs"] for case in run["cases"]) == sorted(project.answers)
    assert project.tools_run() == []


def test_the_proposed_rule_resolves_a_reworded_query_and_not_another_amount(model):
    project = recorded("pydantic_ai_native", model)
    reworded = {"override": {"model": "reworded"}}
    assert {case["status"] for case in project.run(exits=1, **reworded)["cases"]} >= {"diverged"}
    rules = yaml.safe_load(playhead("misses").stdout)
    assert list(rules["tools"]) == ["search_policy"]
    assert {case["status"] for case in project.run(**reworded, **rules)["cases"]} == {"completed"}

    cohort = playhead("cohort", "export", "all").stdout
    Path("other.json").write_text(
        cohort.replace('"amount": 61.5', '"amount": 6.15').replace('"amount":61.5', '"amount":6.15')
    )
    run = project.run(cohort="other.json", exits=2, **reworded, **rules)
    assert [miss["tool"] for case in run["cases"] for miss in case["misses"]] == ["issue_refund"]


def test_a_flaky_model_passes_against_itself_and_fails_against_a_careful_one(model):
    project = Project(agent_command("plain_openai_otel_genai"), model)
    orders = [number for number in range(1001, 1070) if number % 5][:50]
    project.record([[f"Refund order A-{number}, it arrived damaged."] for number in orders])
    Path("checks.py").write_text('def names_the_refund(session): return "R-" in session.output')
    flaky = {"command": [*project.command, "{turns}"], "env": {"DESK_MODEL": "flaky"}}
    settings = {"model": "live", "agent": flaky, "evaluators": ["checks.py:names_the_refund"], "gate": {"trials": 3}}
    assert project.run(baseline=flaky, **settings)["verdict"] == "passed"
    assert project.run(baseline=flaky | {"env": {}}, exits=1, **settings)["verdict"] == "regressed"
    assert project.tools_run() == []
