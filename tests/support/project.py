"""A user's project in the working directory: record an agent through the real server, then run experiments."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

from playhead.server import embedded
from tests.support.desk import CONVERSATIONS
from tests.support.processes import playhead, playhead_json

OWN_AGENTS = Path(__file__).parents[1] / "agents/own"
QUIET = {"MASTRA_TELEMETRY_DISABLED": "1", "TRACELOOP_TELEMETRY": "false", "FASTMCP_CHECK_FOR_UPDATES": "off"}


class Project:
    def __init__(self, command, model, **env):
        self.command = [str(part) for part in command]
        self.model = model
        self.log = Path("tools.log").absolute()
        self.env = model.env | QUIET | {"TOOL_LOG": str(self.log)} | env

    def record(self, conversations=CONVERSATIONS, grpc=False):
        """Return what the agent printed for each conversation. All sessions become the cohort `all`."""
        with embedded(".playhead/playhead.db") as server:
            endpoint = f"http://{server.grpc_address}" if grpc else server.url
            env = os.environ | self.env | {"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint}

            def converse(turns):
                done = subprocess.run([*self.command, *turns], env=env, capture_output=True, text=True)
                assert done.returncode == 0, done.stderr
                return done.stdout.splitlines()

            with ThreadPoolExecutor(2) as pool:
                printed = list(pool.map(converse, conversations))
            server.store.cohorts.create("all", server.store.sessions.ids())
        self.recorded_tools = self.tools_run()
        self.log.write_text("")
        return printed

    def tools_run(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()] if self.log.exists() else []

    def sessions(self):
        return [json.loads(line) for line in playhead("sessions", "export").stdout.splitlines()]

    def write(self, **settings):
        settings = {"cohort": "all", "agent": {"command": [*self.command, "{turns}"]}} | settings
        Path("playhead.yaml").write_text(yaml.safe_dump(settings))

    def run(self, *arguments, exits=0, env=None, **settings):
        self.write(**settings)
        done = playhead("run", "--json", *arguments, env=self.env | (env or {}), exits=None)
        result = json.loads(done.stdout) if done.stdout else {"cases": []}
        told = [(case["reason"], replay_of(case).get("stderr", "")[-300:]) for case in result.get("cases", ())]
        assert done.returncode == exits, f"exit {done.returncode}: {done.stderr[-2000:]} {result.get('reason')} {told}"
        return result if done.stdout else done.stderr

    def json(self, *arguments, **options):
        return playhead_json(*arguments, env=self.env, **options)


def replay_of(case):
    return case["candidate"][case["shown"]]["replay"] if case["candidate"] else {}


def routes_of(run):
    turns = (turn for case in run["cases"] for turn in replay_of(case)["session"]["turns"])
    return {step["route"] for turn in turns for step in turn["steps"] if step["kind"] == "tool"}
