"""The refund desk example: its scripted model, and each of its agents in an environment of its own."""

import contextlib
import fcntl
import functools
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
import urllib.request
from pathlib import Path

from tests.support.processes import ROOT, free_port, running

DESK = ROOT / "examples/refund-desk"
TRACES = ROOT / "tests/fixtures/traces"
CACHE = Path.home() / ".cache/playhead-tests"
UV = str(Path(sys.executable).with_name("uv"))
CONVERSATIONS = [
    ["Refund order A-1001, it arrived damaged."],
    ["Refund order A-1005, it arrived damaged."],
    ["Refund order A-9999, it arrived damaged."],
    ["Where is order A-1002?", "Please refund it, it arrived damaged."],
]


class ScriptedModel:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"
        self.env = {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "dummy",
        }

    def requests(self):
        with urllib.request.urlopen(f"{self.url}/stats") as response:
            return sum(json.load(response).values())


@contextlib.contextmanager
def scripted_model():
    port = free_port()
    with running([sys.executable, DESK / "model.py", port], port):
        yield ScriptedModel(port)


def built_once(build):
    """In this process, and among the processes that share the cache."""

    @functools.cache
    @functools.wraps(build)
    def locked(*arguments):
        CACHE.mkdir(parents=True, exist_ok=True)
        with (CACHE / f"{build.__name__}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return build(*arguments)

    return locked


@built_once
def environment(*requirements):
    """The interpreter of an environment that holds just these packages, and not Playhead. Built once."""
    folder = CACHE / hashlib.sha256(" ".join(sorted(requirements)).encode()).hexdigest()[:12]
    python = folder / "bin/python"
    if not (folder / "ready").exists():
        subprocess.run([UV, "venv", "--quiet", "--clear", "--python", sys.executable, folder], check=True)
        subprocess.run([UV, "pip", "install", "-q", "--compile-bytecode", "-p", python, *requirements], check=True)
        (folder / "ready").touch()
    return str(python)


def script_python(script):
    """The interpreter for a script that lists its dependencies inline."""
    block = re.search(r"(?ms)^# /// script\n(.*?)^# ///$", Path(script).read_text())[1]
    return environment(*tomllib.loads(re.sub(r"(?m)^# ?", "", block))["dependencies"])


@built_once
def conda_tool(package, program):
    """A program from conda-forge, installed once."""
    folder = CACHE / re.sub(r"\W", "-", package)
    if not (folder / "bin" / program).exists():
        subprocess.run(["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", package], check=True)
    return str(folder / "bin" / program)


@built_once
def javascript_agents():
    """Node, and a copy of the agents with their packages beside them."""
    node, folder = conda_tool("nodejs=22", "node"), CACHE / "js"
    shutil.copytree(DESK / "agents/js", folder, dirs_exist_ok=True)
    if not (folder / "node_modules/.package-lock.json").exists():
        path = {"PATH": f"{Path(node).parent}:{os.environ['PATH']}"}
        install = [Path(node).with_name("npm"), "install", "--silent", "--no-audit", "--no-fund", "--ignore-scripts"]
        subprocess.run(install, cwd=folder, env=os.environ | path, check=True)
    return node, folder


def agent_command(name):
    if (DESK / f"agents/js/{name}.mjs").exists():
        node, folder = javascript_agents()
        return [node, str(folder / f"{name}.mjs")]
    script = DESK / "agents" / f"{name}.py"
    return [script_python(script), str(script)]
