"""The manual's commands, files and links are checked, and its first page is followed to the letter."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import msgspec
import pytest
import yaml

from playhead.cli import playhead as group
from playhead.evaluate import load_panel
from playhead.evaluate.builtins import catalogue
from playhead.experiment.file import Experiment, parse_experiment
from playhead.server import embedded
from playhead.server.settings import Settings, load_settings
from playhead.session.reviews import Investigation
from tests.support.processes import PLAYHEAD, ROOT, playhead_json
from tests.support.project import OWN_AGENTS

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def blocks(page, language=r"\w+"):
    return re.findall(rf"(?ms)^```({language})\n(.*?)^```", PAGES[page].read_text())


@pytest.mark.parametrize("page", PAGES)
def test_commands_files_and_links_are_valid(page):
    Path("tickets.csv").touch()
    Path("checks.py").write_text(blocks("evaluators.md", "python")[0][1])
    for line in (line for _, block in blocks(page, "sh") for line in block.splitlines() if line.startswith("playhead")):
        command, words = group, shlex.split(line.removesuffix("&"), comments=True)[1:]
        while isinstance(command, click.Group):
            command = command.get_command(None, words.pop(0))
        assert command.make_context("playhead", words), line
    for _, block in blocks(page, "yaml"):
        settings = yaml.safe_load(block)
        if "rubric" in settings:
            msgspec.convert(settings, Investigation).check()
        elif block.startswith("# server.yaml"):
            Path("server.yaml").write_text(block)
            load_settings(Path("server.yaml"))
        else:
            load_panel(parse_experiment(settings).evaluators, Path.cwd()).close()
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", PAGES[page].read_text()):
        linked = PAGES[page].parent / target if target else PAGES[page]
        assert linked.exists(), target
        headings = re.findall(r"(?m)^#+ (.*)", linked.read_text()) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_references_name_every_setting_and_evaluator():
    for page, names in [
        ("configuration.md", {*Experiment.model_fields, *Settings.model_fields}),
        ("evaluators.md", catalogue()),
    ]:
        assert {name for name in names if f"`{name}`" not in PAGES[page].read_text()} <= {"folder", "file"}


def test_the_first_replay_and_the_python_example(puppet):
    Path("agent.py").write_text((OWN_AGENTS / "plain.py").read_text())
    Path("shop.py").write_text((OWN_AGENTS / "shop.py").read_text())
    env = os.environ | puppet.env | {"TOOL_LOG": "tools.log", "PATH": f"{Path(PLAYHEAD).parent}:{os.environ['PATH']}"}
    with embedded(".playhead/playhead.db") as server:
        env["OTEL_EXPORTER_OTLP_ENDPOINT"] = server.url
        for language, block in blocks("first-replay.md"):
            if language != "sh":
                Path(block.split()[1]).write_text(block)
            for line in block.splitlines() if language == "sh" else ():
                if not line.startswith(("export", "playhead serve")):
                    line = (
                        line.replace("SESSION", playhead_json("sessions", "list")[0]["id"])
                        if "SESSION" in line
                        else line
                    )
                    done = subprocess.run(line, shell=True, env=env, capture_output=True, text=True)
                    assert done.returncode == ("exits 1" in line), line + done.stdout + done.stderr
    example = subprocess.run([sys.executable, "-c", blocks("gate.md", "python")[0][1]], env=env, capture_output=True)
    assert example.stdout == b"passed []\n"
    assert len(Path("tools.log").read_text().splitlines()) == 3
