import asyncio
import os
from pathlib import Path

import psutil
import pytest

from playhead.session.errors import UsageError
from tests.support.evaluators import panel, score, scores, session, tool, write
from tests.support.processes import wait_until


async def test_each_kind_of_value_becomes_a_score():
    write(
        "checks.py",
        """
        import enum, fractions, numpy
        from playhead.evaluate import Result, evaluator

        class Tone(enum.Enum):
            WARM = "warm"

        def named(session): return "R-" in session.output
        async def tone(session): return Tone.WARM
        @evaluator(better="lower", tolerance=2)
        def length(session): return len(session.output)
        def several(session, baseline, reference):
            return {
                "same": numpy.bool_(session.output == baseline.output),
                "share": fractions.Fraction(1, 4),
                "note": Result(reference["note"], text=True, passed=False, explanation="a\\0b", details={"at": object}),
            }
        """,
    )
    specs = ["checks.py:named", "checks:tone", "checks.py:length", "checks.py:several"]
    got = await scores(specs, baseline=session("other"), reference={"note": "Too curt."})
    assert {name: (item.kind, item.value, item.passed, item.better) for name, item in got.items()} == {
        "named": ("bool", True, True, None),
        "tone": ("label", "warm", None, None),
        "length": ("number", 15, None, "lower"),
        "several.same": ("bool", False, False, None),
        "several.share": ("number", 0.25, None, None),
        "several.note": ("text", "Too curt.", False, None),
    }
    assert got["length"].tolerance == 2
    assert got["several.note"].explanation == "a\0b"


FAULTS = {
    "return None": "returned None",
    "return float('nan')": "nan",
    "return float('inf')": "inf",
    "return Result(float('nan'), passed=True)": "nan",
    "return Result(None, passed=True)": "returned None",
    "return Result(1, passed='yes')": "wrong Result",
    "return {}": "no results",
    "return [True]": "returned a list",
    "return re.search('R', session.output)": "returned a Match",
    "yield True": "returned a generator",
    "return 1 / 0": "ZeroDivisionError",
    "raise Abstain('no order id')": "abstained: no order id",
    "raise ValueError('\\ud83d')": "ValueError",
    "sys.exit(0)": "SystemExit",
    "return input()": "EOFError",
    "os._exit(0)": "ended with code 0",
}


async def test_what_is_no_score_is_an_error_and_never_a_pass():
    functions = "".join(f"def f{index}(session): {body}\n" for index, body in enumerate(FAULTS))
    write("checks.py", f"import os, re, sys\nfrom playhead.evaluate import Abstain, Result\n{functions}")
    got = await scores([f"checks.py:f{index}" for index in range(len(FAULTS))])
    for item, expected in zip(got.values(), FAULTS.values(), strict=True):
        assert expected in item.error
        assert (item.value, item.passed) == (None, None)
    assert got["f10"].details["traceback"] == ["checks.py:13 in f10"]


@pytest.mark.parametrize("body", ["while True: pass", "re.match('(a+)+$', 'a' * 64 + 'b')", "time.sleep(600)"])
async def test_a_function_that_never_ends_is_stopped_and_others_still_score(body):
    write("checks.py", f"import re, time\ndef stuck(session):\n    {body}\ndef fine(session): return True")
    before = set(psutil.Process().children())
    got = await scores([{"checks.py:stuck": None, "timeout": 0.1}, "checks.py:fine"])
    assert "timed out after 0.1 s" in got["stuck"].error
    assert got["fine"].passed
    assert set(psutil.Process().children()) <= before


async def test_cancelling_ends_the_evaluator_and_its_children():
    write("checks.py", "import os\ndef stuck(session): os.system('echo $$ > pid.tmp; mv pid.tmp pid; sleep 600')")
    with panel("checks.py:stuck") as loaded:
        task = asyncio.create_task(loaded.score(session()))
        await asyncio.to_thread(wait_until, Path("pid").exists)
        child = psutil.Process(int(Path("pid").read_text()))
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        assert wait_until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)


async def test_evaluators_that_wait_run_side_by_side():
    write(
        "checks.py",
        """
        import glob, time
        def meet(session):
            open(f"{session.output}.here", "w").close()
            while len(glob.glob("*.here")) < 3:
                time.sleep(0.01)
            return True
        """,
    )
    with panel("checks.py:meet") as loaded:
        got = await asyncio.gather(*(loaded.score(session(name)) for name in "abc"))
    assert [item.passed for (item,) in got] == [True] * 3


async def test_an_evaluator_alters_nothing_and_prints_only_to_standard_error(capfd):
    write(
        "checks.py",
        """
        import os
        print("loading")
        def vandal(session, baseline, reference):
            print("python")
            os.system("echo child")
            os.chdir("/")
            session.tool_calls[0].arguments.clear()
            baseline.turns.clear()
            reference.clear()
            return True
        def witness(session, baseline, reference):
            return bool(session.tool_calls[0].arguments and baseline.turns and reference)
        """,
    )
    subject, folder = session("x", tool("lookup", id=1)), os.getcwd()
    got = await scores(["checks.py:vandal", "checks.py:witness"], subject, baseline=subject, reference=[1])
    assert got["vandal"].passed and got["witness"].passed
    assert (subject, os.getcwd()) == (session("x", tool("lookup", id=1)), folder)
    printed = capfd.readouterr()
    assert (printed.out, printed.err.split()) == ("", ["loading", "python", "child"])


async def test_a_missing_reference_is_unjudged_unless_it_is_optional():
    write("checks.py", "def needs(session, reference): return True\ndef may(session, reference=7): return reference")
    got = await scores(["checks.py:needs", "checks.py:may", "same_output"])
    assert "needs a reference" in got["needs"].error
    assert "needs a baseline" in got["same_output"].error
    assert got["may"].value == 7
    assert (await score("checks.py:may", reference=0)).value == 0


async def test_settings_turn_values_into_verdicts():
    write("checks.py", "def echo(session, value): return value")
    got = await scores(
        [
            {"checks.py:echo": 3, "name": "within", "min": 1, "max": 3},
            {"checks.py:echo": {"value": 0}, "name": "below", "min": 1, "hard": True},
            {"checks.py:echo": "rude", "name": "label", "accept": ["warm"]},
            {"checks.py:echo": False, "name": "quiet", "gate": False},
            {"checks.py:echo": "0.9", "name": "mistyped", "min": 0.5},
            {"tool_health": None, "only": ["failed", "faild"], "max": 0},
        ]
    )
    assert [item.passed for item in got.values()] == [True, False, False, None, None, True, None]
    assert got["below"].hard
    assert "`min` can't apply" in got["mistyped"].error
    assert "no such result" in got["tool_health.faild"].error


async def test_repeated_evaluators_get_names_of_their_own():
    assert list(await scores([{"contains": "R-"}, {"contains": "x"}])) == ["contains", "contains#2"]


async def test_files_of_one_name_and_their_neighbours_load_apart():
    write("a/checks.py", "from words import WORD\ndef f(session): return WORD")
    write("a/words.py", "WORD = 'a'")
    write("b/checks.py", "def f(session): return 'b'")
    write("pkg/__init__.py", "")
    write("pkg/more.py", "WORD = 'c'")
    write("pkg/checks.py", "from .more import WORD\ndef f(session): return WORD")
    got = await scores(["a/checks.py:f", "b/checks.py:f", "pkg/checks.py:f", "pkg.checks:f"])
    assert [item.value for item in got.values()] == ["a", "b", "c", "c"]


async def test_source_edited_during_a_run_is_not_scored_under_the_old_version():
    write("checks.py", "import os\ndef f(session): os._exit(1)")
    with panel("checks.py:f") as loaded:
        await loaded.score(session())
        write("checks.py", "def f(session): return True")
        (item,) = await loaded.score(session())
    assert "source changed" in item.error


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("missing.py:f", "does not exist"),
        ("checks.py:fien", "Did you mean 'fine'"),
        ("nowhere:f", "No module named"),
        ("broken.py:f", "SyntaxError"),
        ("checks.py:needy", "limit"),
        ({"checks.py:fine": {"limit": 1}}, "limit"),
        ("checks.py:misdeclared", "Did you mean 'better'"),
        ("checks.py", "checks.py:function"),
        ("contians", "Did you mean 'contains'"),
        ("contains", "missing required field `text`"),
        ({"contains": ""}, "empty"),
        ({"contains": {"txet": "a"}}, "Did you mean 'text'"),
        ({"contains": None, "text": "a"}, "Indent its parameters"),
        ({"contains": "a", "better": "up"}, "wrong setting"),
        ({"regex": "("}, "not a regular expression"),
        ({"json_schema": "missing.json"}, "missing.json"),
        ("tool_policy", "at least one of"),
        ({"tool_policy": {"forbidden": ""}}, "at least one of"),
        ({"all_of": []}, "list of evaluators"),
        ({"all_of": ["pass_rate", "no_error"]}, "mixes"),
        ({"all_of": [{"contains": "a", "name": "x"}, {"contains": "b", "name": "x"}]}, "named 'x'"),
    ],
)
def test_a_wrong_spec_is_refused_on_loading(spec, message):
    write("broken.py", "def f(:")
    write(
        "checks.py",
        """
        from playhead.evaluate import evaluator
        def fine(session): return True
        def needy(session, limit): return True
        @evaluator(beter="lower")
        def misdeclared(session): return 1
        """,
    )
    with pytest.raises(UsageError, match=message):
        panel(spec)
