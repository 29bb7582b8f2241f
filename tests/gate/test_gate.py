"""The verdict, through the command line."""

import csv
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from playhead import Playhead
from tests.support.processes import PLAYHEAD, ROOT, playhead, playhead_json, wait_until
from tests.support.puppet import question, refunds, says

AGENT = """
import os, time
def reply(text):
    if text in os.environ.get("HANG", "").split():
        open("hanging", "w").close()
        time.sleep(600)
    open("calls", "a").write(text + "\\n")
    return "wrong" if text in os.environ.get("WRONG", "").split() else text
"""


def write(cases="a b c d", **settings):
    Path("agent.py").write_text(AGENT)
    rows = [{"id": case, "input": case, "reference": case} for case in cases.split()]
    Path("cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
    usual = {"cohort": "cases.jsonl", "agent": {"function": "agent:reply"}, "evaluators": ["equals_reference"]}
    Path("playhead.yaml").write_text(yaml.safe_dump(usual | settings))


def changes(run):
    return {case["id"]: case["change"] for case in run["cases"] if case["change"] != "same"}


def check(run, name):
    return next(each for each in run["checks"] if each["name"] == name)


def test_errors_stay_in_the_denominator():
    write("a b c d e f g h i j", timeout=1)
    run = playhead_json("run", env={"WRONG": "a", "HANG": "b"}, exits=1)
    assert [check(run, "equals_reference")["candidate"][key] for key in ("cases", "mean", "errors")] == [10, 0.8, 1]
    assert "8/10, 1 error" in playhead("runs", "show").stdout


@pytest.mark.parametrize("body", ["return float('nan')", "raise Abstain('no evidence')", "1 / 0"])
def test_what_was_not_scored_never_passes(body):
    write(evaluators=["checks.py:check"])
    Path("checks.py").write_text(f"from playhead import Abstain\ndef check(session): {body}")
    assert set(changes(playhead_json("run", exits=2)).values()) == {"unjudged"}
    assert "unjudged" in playhead("promote", exits=None).stderr and not list(Path().glob("*baseline*"))


def test_an_empty_cohort_never_passes():
    write("")
    assert playhead("run", exits=None).returncode in (2, 64)


def test_the_promoted_baseline():
    write()
    playhead("run", env={"WRONG": "a"}, exits=1)
    first = playhead_json("promote")
    assert playhead_json("run", env={"WRONG": "a"})["verdict"] == "passed"
    assert changes(playhead_json("run", env={"WRONG": "a b"}, exits=1)) == {"b": "regressed"}
    assert changes(playhead_json("run")) == {"a": "improved"}
    assert playhead_json("promote")["replaces"] == first["id"]
    write("a b c")
    assert changes(playhead_json("run", exits=2)) == {"d": "unjudged"}
    write("a b c d e")
    assert changes(playhead_json("run", env={"WRONG": "e"}, exits=1)) == {"e": "regressed"}
    write(evaluators=[{"contains_reference": {}, "name": "equals_reference"}])
    assert playhead_json("run", exits=2)["verdict"] == "unjudged"


def test_two_runs_compare_case_by_case():
    write()
    playhead("run", "--name", "before")
    playhead("run", "--name", "after", env={"WRONG": "a b c d"}, exits=1)
    assert len(changes(playhead_json("compare", "before", "after", exits=1))) == 4
    assert set(changes(playhead_json("compare", "after", "before")).values()) == {"improved"}


def test_shards_merge_and_a_lost_one_is_unjudged():
    write()
    for index in (1, 2):
        playhead("run", "--shard", f"{index}/2", "--output", f"{index}.json", "--no-save")
    assert len(playhead_json("runs", "merge", "1.json", "2.json", "2.json")["cases"]) == 4
    assert list(changes(playhead_json("runs", "merge", "1.json", exits=2)).values()) == ["unjudged"] * 2


def test_an_interrupted_run_resumes(monkeypatch):
    write(concurrency=1)
    monkeypatch.setenv("HANG", "c")
    with subprocess.Popen([PLAYHEAD, "run"], stderr=subprocess.PIPE, text=True) as process:
        wait_until(Path("hanging").exists)
        process.send_signal(signal.SIGINT)
        assert "--resume" in process.stderr.read()
    assert playhead_json("run", "--resume", env={"HANG": ""})["verdict"] == "passed"
    assert Path("calls").read_text().split() == ["a", "b", "c", "d"]


def test_variants_share_a_table_and_the_worst_verdict():
    bad = {"agent": {"function": "agent:reply", "env": {"WRONG": "a"}}}
    write(variants={"good": {}, "bad": bad})
    playhead("run", "--output", "runs.json", "--markdown", "report.md", exits=1)
    runs = json.loads(Path("runs.json").read_text())["runs"]
    assert {run["variant"]: run["verdict"] for run in runs} == {"good": "passed", "bad": "regressed"}
    assert "| Variant | Verdict |" in Path("report.md").read_text()


def test_users_text_stays_text_in_every_report():
    nasty = '=1+1 <img src=x> | [a](b) @all "\x1b[2J [/bold]'
    write()
    Path("cases.jsonl").write_text(json.dumps({"id": "x", "input": nasty, "reference": "other"}))
    said = playhead("run", "--junit", "j.xml", "--markdown", "m.md", "--csv", "c.csv", exits=1).stdout
    assert "\x1b" not in said and "[/bold]" in said
    assert "<img src=x>" in ElementTree.parse("j.xml").find(".//failure").text
    assert r"\<img src=x\> \| \[a\]" in Path("m.md").read_text() and "@all" not in Path("m.md").read_text()
    (row,) = csv.DictReader(Path("c.csv").read_text(encoding="utf-8-sig").splitlines())
    assert row["input"].startswith("'=1+1")


def test_the_pytest_plugin_gives_an_item_for_each_case(monkeypatch):
    write()
    monkeypatch.setenv("WRONG", "b")
    said = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "playhead.yaml"], capture_output=True, text=True
    ).stdout
    assert "FAILED playhead.yaml::b" in said and "2 failed, 3 passed" in said


def test_the_python_api_runs_and_cannot_promote():
    write(cohort="cases@v1")
    with Playhead() as api:
        api.import_dataset("cases", "cases.jsonl", label="v1")
        run = api.run()
        assert (run.exit_code, api.compare(run.id, "latest").verdict, hasattr(api, "promote")) == (0, "passed", False)


def test_trials_are_real_model_calls_and_recorded_answers_are_not_repeated(plain, puppet):
    project = plain([["Refund A-5"]])
    asked = puppet.requests()
    assert project.run(gate={"trials": 5}, model="live", evaluators=["no_error"])["cases"][0]["attempts"] == 5
    assert puppet.requests() - asked == 5 * 2
    assert project.run(gate={"trials": 5}, evaluators=["no_error"])["cases"][0]["attempts"] == 1


def test_a_changed_answer_with_no_evaluator_is_unjudged(plain, puppet):
    project = plain([["Refund A-5"]])
    puppet.script = lambda request: refunds(request) if len(request.messages) < 2 else says("Something else.")
    assert project.run(model="live", exits=2)["cases"][0]["change"] == "unjudged"


def test_a_model_writes_more_cases(puppet):
    write()
    playhead("dataset", "import", "cases", "cases.jsonl")
    puppet.script = lambda request: says(
        json.dumps({"cases": [{"input": "a"}, {"input": f"new {len(question(request))}"}]})
    )
    assert playhead_json("dataset", "generate", "cases", "--model", "m", "--count", 1, env=puppet.env)["size"] == 5
    assert [case["synthetic"] for case in playhead_json("cohort", "show", "cases")["cases"]] == [False] * 4 + [True]


def test_the_tickets_example_agrees_with_pydantic_evals(monkeypatch):
    from pydantic_evals import Case, Dataset
    from pydantic_evals.evaluators import Evaluator

    shutil.copytree(ROOT / "examples/tickets", ".", dirs_exist_ok=True)
    monkeypatch.syspath_prepend(Path.cwd())
    import agents
    import checks

    run = playhead_json("run", "--csv", "out.csv", exits=None)
    rows = [json.loads(line) for line in Path("tickets.jsonl").read_text().splitlines()]

    class Triage(Evaluator):
        def evaluate(self, context):
            failed = context.output is None
            return checks.score(
                context.inputs, "" if failed else json.dumps(context.output), failed, context.expected_output
            )

    def surviving(candidate):
        def task(ticket):
            try:
                return candidate(ticket)
            except TimeoutError:
                return None

        return task

    cases = [Case(name=row["id"], inputs=row["input"], expected_output=row["reference"]) for row in rows]
    for side, candidate, right in (("baseline", agents.first_cue, 3), ("candidate", agents.most_cues, 8)):
        report = Dataset(name="t", cases=cases, evaluators=[Triage()]).evaluate_sync(
            surviving(candidate), progress=False
        )
        theirs = {(case.name, name): each.value for case in report.cases for name, each in case.assertions.items()}
        ours = {(c["id"], s["name"].rpartition(".")[2]): s["value"] for c in run["cases"] for s in c[side][0]["scores"]}
        assert (len(ours), ours) == (40, theirs)
        assert (
            sum(all(ours[row["id"], name] for name in ("no_error", "shape", "evidence", "label")) for row in rows)
            == right
        )
        if side == "baseline":
            assert {(True, False), (False, True)} <= {
                (ours[row["id"], "label"], ours[row["id"], "evidence"]) for row in rows
            }
    (late,) = (row for row in csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines()) if row["error"])
    assert ("TimeoutError" in late["error"], late["attempts"]) == (True, "1")
