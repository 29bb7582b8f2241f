import json
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from playhead.cli import COMMANDS
from playhead.otlp.encode import encode
from tests.support.desk import UV
from tests.support.otlp import agent_span, span, tool_span
from tests.support.processes import PLAYHEAD, ROOT, playhead, playhead_json
from tests.support.traces import FOLDER


def test_the_demo_blocks_the_cheaper_models_refund():
    outcome = playhead_json("demo")
    assert (outcome["unchanged"]["verdict"], outcome["unchanged"]["model_calls"]["live"]) == ("passed", 0)
    assert outcome["cheaper_model"]["cases"][0]["misses"][0]["tool"] == "issue_refund"
    assert (outcome["tools_run_in_replays"], list(Path().iterdir())) == (0, [])


@pytest.mark.slow
def test_the_wheel_runs_the_demo_outside_the_checkout():
    subprocess.run([UV, "build", "-q", "--wheel", "-o", ".", ROOT], check=True)
    subprocess.run([UV, "venv", "-q", "-p", sys.executable, "env"], check=True)
    subprocess.run([UV, "pip", "install", "-q", "-p", "env", *Path().glob("*.whl")], check=True)
    said = subprocess.run(["env/bin/playhead", "demo"], check=True, capture_output=True, text=True).stdout
    assert "REGRESSED" in said and "scripted" in said


def test_every_command_takes_json():
    from playhead.cli import playhead as group

    for command in (group.get_command(None, name) for name in COMMANDS):
        for leaf in getattr(command, "commands", {"": command}).values():
            assert any("--json" in parameter.opts for parameter in leaf.params), leaf.name


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run"], "playhead.yaml"),
        (["sessions", "show", "nothing"], "nothing"),
        (["sessions", "list", "--since", "lately"], "not a time"),
        (["cohort", "create", "empty"], "No session matches"),
        (["import", "gone.json"], "gone.json"),
        (["frobnicate"], "No such command"),
    ],
)
def test_a_wrong_call_exits_64_with_the_cause(arguments, message):
    assert message in playhead(*arguments, exits=64).stderr


def test_sessions_and_cohorts():
    playhead("import", *(FOLDER / "pydantic_ai_native").glob("0*"))
    ids = [each["id"] for each in playhead_json("sessions", "list")]
    playhead("sessions", "tag", ids[0][:8], "--add", "vip")
    filters = {
        "--tool": "issue_refund",
        "--text": "A-9999",
        "--tag": "vip",
        "--agent": "refund_desk",
        "--model": "other",
    }
    assert [len(playhead_json("sessions", "list", *pair)) for pair in filters.items()] == [2, 1, 1, 4, 0]
    assert "issue_refund(order_id=A-1002" in playhead("sessions", "show", ids[0][:8]).stdout

    sampled = playhead_json("cohort", "create", "some", "--sample", 2, "--seed", 1)
    assert playhead_json("cohort", "create", "again", "--sample", 2, "--seed", 1)["digest"] == sampled["digest"]
    playhead("cohort", "add", "some")
    playhead("cohort", "remove", "some", ids[1][:8])
    assert sorted((each["version"], each["size"]) for each in playhead_json("cohort", "list", "some")) == [
        (1, 2),
        (2, 4),
        (3, 3),
    ]
    assert "some" in str(playhead_json("sessions", "erase", ids[0], "--yes")["cohorts"])
    assert playhead_json("cohort", "show", "some@2")["erased"] == [ids[0]]
    assert b"Where is order" not in b"".join(path.read_bytes() for path in Path(".playhead").iterdir())


def test_export_then_import_is_lossless():
    playhead("import", FOLDER / "langgraph_openinference")
    exported = playhead("sessions", "export").stdout
    for _ in range(2):
        playhead("import", "-", "--db", "other.db", stdin=exported)
    assert (playhead("sessions", "export", "--db", "other.db").stdout, len(exported.splitlines())) == (exported, 4)


def test_an_exported_cohort_runs_with_no_store(plain):
    project = plain([["Refund for ann@example.com A-1"]])
    done = playhead("cohort", "export", "all", "suite/all.json", "--mask", r"\w+@example\.com")
    assert "conversations" in done.stderr and "ann@" not in Path("suite/all.json").read_text()
    run = project.run("--no-save", "--db", "absent.db", cohort="suite/all.json")
    assert (run["model_calls"]["live"], Path("absent.db").exists()) == (0, False)


def test_replay_needs_no_file(plain):
    project = plain([["Refund A-5"]])
    (session,) = project.sessions()
    assert project.json("replay", session["id"][:6], *project.command)["cases"][0]["outputs"] == project.answers[0]
    assert project.tools_run() == []


def test_doctor_names_what_stands_in_the_way():
    query = span(1, 3, 1, "SELECT", {"db.system.name": "postgresql", "server.address": "db", "server.port": 5432})
    query.kind = 3
    Path("spans.pb").write_bytes(encode([agent_span(), tool_span(), query]).SerializeToString())
    playhead("import", "spans.pb", FOLDER / "pydantic_ai_no_content")
    said = playhead("doctor").stdout
    assert all(
        text in said for text in ("include_content=True", "my_module:lookup", '"db:5432"', "Fence on this machine")
    )


def test_evaluate_scores_stored_sessions():
    playhead("import", FOLDER / "pydantic_ai_native")
    Path("checks.py").write_text('def names_the_refund(session): return "R-" in session.output')
    assert "2/4 pass" in playhead("evaluate", "checks.py:names_the_refund", "tool_health").stdout


async def test_a_coding_assistant_can_investigate_and_run_but_not_promote(plain):
    project = plain()
    project.write(override={"model": "small"})
    async with Client(StdioServerParameters(command=PLAYHEAD, args=["mcp"], env=project.env)) as client:

        async def ask(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            return result.content[0].text if result.is_error else json.loads(result.content[0].text)

        assert not [tool for tool in (await client.list_tools()).tools if "promote" in tool.name]
        (found,) = await ask("search_sessions", text="final_sale")
        assert (await ask("read_session", session=found["id"]))["turns"][0]["input"] == "Refund A-5"
        assert (await ask("add_to_cohort", name="new", sessions=[found["id"]]))["size"] == 1
        rubric = [{"name": "why", "kind": "text"}]
        assert (await ask("draft_investigation", name="d", description="", rubric=rubric, sessions=[found["id"]]))[
            "phase"
        ] == "draft"
        assert (await ask("run_experiment_file"))[0]["verdict"] == "regressed"
        assert (await ask("read_case", case=found["id"]))["status"] == "diverged"
        assert (await ask("read_misses"))["misses"] >= 1
        assert "outside" in await ask("run_experiment_file", file="../playhead.yaml")
