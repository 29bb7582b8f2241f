"""Every refund desk agent, unedited and in an environment of its own."""

import shutil
from pathlib import Path

import pytest

from tests.support.desk import CONVERSATIONS, agent_command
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
    if name not in PARTIAL_REQUESTS:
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
