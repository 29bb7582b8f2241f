import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import yaml

from tests.support.processes import PLAYHEAD, playhead, playhead_json, wait_until
from tests.support.project import replay_of


def write(source, cases=1, agent=None, **settings):
    Path("agent.py").write_text(source)
    Path("cases.jsonl").write_text("".join(json.dumps({"input": f"case {n}"}) + "\n" for n in range(cases)))
    agent = agent or {"command": [sys.executable, "agent.py", "{turns}"]}
    settings = {"cohort": "cases.jsonl", "agent": agent, "evaluators": ["no_error"]} | settings
    Path("playhead.yaml").write_text(yaml.safe_dump(settings))


def run(**options):
    return playhead_json("run", "--no-save", **options)["cases"]


HANGS = """
import os, subprocess, sys, time
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], start_new_session=True)
open("pids.new", "w").write(f"{os.getpid()} {child.pid}")
os.rename("pids.new", "pids")
time.sleep(600)
"""


def none_is_left():
    return not any(psutil.pid_exists(int(pid)) for pid in Path("pids").read_text().split())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_the_run(number):
    write(HANGS)
    with subprocess.Popen([PLAYHEAD, "run"], stderr=subprocess.PIPE, start_new_session=True) as process:
        wait_until(Path("pids").exists)
        os.killpg(process.pid, number)
        assert process.wait() in (130, -signal.SIGKILL)
    assert wait_until(none_is_left, 10)


def test_a_time_out_and_a_crash_are_failures_with_their_cause():
    write(HANGS, timeout=0.5)
    (case,) = run(exits=1)
    assert (case["status"], "timed out" in case["reason"], none_is_left()) == ("failed", True, True)
    write("raise KeyError('no such plan')")
    assert "KeyError: 'no such plan'" in run(exits=1)[0]["reason"]


def test_forked_cases_share_libraries_and_no_state():
    Path("own.py").write_text("seen = []")
    source = """
import sys
warm = "fractions" in sys.modules
import fractions, json, own, random
own.seen.append(1)
fractions.seen = getattr(fractions, "seen", 0) + 1
print(json.dumps([warm, len(own.seen), fractions.seen, __name__, sys.argv[1], random.random()]))
"""
    write(source, cases=6)
    said = {case["input"]: json.loads(case["outputs"][0]) for case in run()}
    assert sorted(each[0] for each in said.values()) == [False] + [True] * 5
    assert all(each[1:5] == [1, 1, "__main__", text] for text, each in said.items())
    assert len({each[5] for each in said.values()}) == 6


def test_an_agent_that_configures_a_library_before_importing_it_starts_cold():
    write("import os\nos.environ['PYTHONTZPATH'] = '/zones'\nimport zoneinfo\nprint(zoneinfo.TZPATH)", cases=4)
    cases = run()
    assert {case["outputs"][0] for case in cases} == {"('/zones',)"}
    assert any("afresh" in note for case in cases for note in replay_of(case)["notes"])


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_a_function_is_called_once_for_each_turn(kind):
    write(
        f"{kind} reply(text, history): return dict(text=text, before=len(history))", agent={"function": "agent:reply"}
    )
    Path("cases.jsonl").write_text('{"turns": ["one", "two"]}')
    outputs = [json.loads(output) for output in run()[0]["outputs"]]
    assert outputs == [{"text": "one", "before": 0}, {"text": "two", "before": 2}]


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ({"function": "agent:missing"}, "has no function missing"),
        ({"function": "nowhere:reply"}, "there is no module nowhere"),
        ({"command": [sys.executable, "agent.py"]}, 'add "{turns}"'),
        ({"command": ["no-such-program"]}, "not a program here"),
        ({"command": [sys.executable, "gone.py"]}, "gone.py is not in"),
    ],
)
def test_a_wrong_agent_is_a_wrong_call(agent, message):
    write("", agent=agent)
    assert message in playhead("run", exits=64).stderr


def test_a_users_text_stays_one_argument():
    write("import sys; print(sys.argv[1:])")
    Path("cases.jsonl").write_text(json.dumps({"input": "$(touch made); {turns} 'x'"}))
    assert run()[0]["outputs"] == [str(["$(touch made); {turns} 'x'"])]
    assert not Path("made").exists()
