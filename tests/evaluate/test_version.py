from pathlib import Path

import pytest

from playhead.evaluate.version import code_digest
from tests.support.evaluators import panel, write

SOURCE = '''
import re
from shared import limit, unused
WORDS = ["refund"]
WORDS.append("credit")
TABLE = {}
for word in WORDS:
    TABLE[word] = 1

class Rule:
    def holds(self, text):
        return len(text) < limit()

def helper(text):
    return Rule().holds(text) and any(re.search(f"{word!s:>{3}}é", text) for word in TABLE)

def other(session):
    return unused

def check(session, strict=False):
    """Names the refund."""
    return helper(session.output)

if __name__ == "__main__":
    print(check, WORDS)
'''
SHARED = "def limit():\n    return 100\nunused = 5\n"


def version(old="", new="", folder="."):
    write(f"{folder}/shared.py", SHARED.replace(old, new))
    return code_digest(write(f"{folder}/checks.py", SOURCE.replace(old, new)), "check", [Path(folder)])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("session.output", "session.input"),
        ("strict=False", "strict=0"),
        (" and any", " or any"),
        ('"refund"]', '"refunds"]'),
        ('"credit"', '"debit"'),
        ("] = 1", "] = 2"),
        ("len(text) <", "len(text) <="),
        ("import re\n", "import regex as re\n"),
        ("return 100", "return 200"),
    ],
)
def test_it_changes_with_anything_that_the_evaluator_uses(old, new):
    assert version(old, new) != version()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("def helper(text):", "# Why.\n\n\ndef helper(\n  text,\n):"),
        ('"refund"', "'refund'"),
        ("Names the refund.", "Reworded."),
        ("return unused", "return not unused"),
        ("unused = 5", "unused = 6"),
        ("import re\n", "import os, re\n"),
        ("print(check, WORDS)", "print(WORDS)"),
    ],
)
def test_it_stays_through_other_edits(old, new):
    assert version(old, new) == version()


def test_it_is_the_same_in_every_folder_and_python():
    assert version() == version(folder="elsewhere") == "db1ff9344f712357"


def test_parameters_settings_and_schema_files_count_but_names_do_not():
    def of(spec):
        with panel(spec) as loaded:
            return next(iter(loaded.versions.values()))

    write("checks.py", "def f(session, limit=1): return limit")
    write("shape.json", '{"type": "object"}')
    before = of({"json_schema": "shape.json"})
    write("shape.json", '{"type": "array"}')
    differing = [
        {"json_schema": "shape.json"},
        {"checks.py:f": 1},
        {"checks.py:f": 2},
        {"contains": "a"},
        {"contains": "b"},
        {"contains": "a", "hard": True},
        {"all_of": [{"contains": "a"}]},
        {"all_of": [{"contains": "b"}]},
    ]
    assert len({before, *map(of, differing)}) == len(differing) + 1
    assert of({"contains": "a"}) == of({"contains": {"text": "a", "absent": False}, "name": "x", "timeout": 5})
