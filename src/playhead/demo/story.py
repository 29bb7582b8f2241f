"""The demo's four steps. Everything but the model is real."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

from rich.console import Console

from playhead.demo.model import scripted_model
from playhead.experiment.file import parse_experiment
from playhead.gate.running import Options, run_experiment
from playhead.report.terminal import print_run
from playhead.server import Embedded
from playhead.session.errors import PlayheadError
from playhead.session.jsontext import Json
from playhead.session.runs import Run, pack_run

_AGENT = [sys.executable, "-m", "playhead.demo.agent"]
_CONVERSATIONS = [
    ["Refund order A-1001, it arrived damaged."],
    ["Refund order A-1005, it arrived damaged."],
    ["Refund order A-9999, it arrived damaged."],
    ["Where is order A-1002?", "Please refund it, it arrived damaged."],
]
_YOUR_TURN = """
[bold]Now with your own agent[/bold]

  playhead serve &
  OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318 python agent.py "a question"
  playhead sessions list
  playhead replay SESSION -- python agent.py

Then `playhead cohort create NAME`, and `playhead run` with this playhead.yaml:

  cohort: NAME
  agent: {command: \\[python, agent.py, "{turns}"]}
  override: {model: gpt-5-mini}"""


def tell(console: Console, server: Embedded, folder: Path) -> dict[str, Json]:
    log = folder / "tools.log"
    outside = ("OTEL_", "OPENAI_", "PLAYHEAD_MASK", "HTTP_PROXY", "ALL_PROXY")
    kept = {name: value for name, value in os.environ.items() if not name.upper().startswith(outside)}

    def run(name: str, **settings: Json) -> Run:
        settings |= {"cohort": "refunds", "agent": {"command": [*_AGENT, "{turns}"]}}
        experiment = parse_experiment(settings, folder / "playhead.yaml")
        return asyncio.run(run_experiment(experiment, server.store, Options(name=name)))[0]

    with scripted_model() as model_url:
        ours = {"OPENAI_BASE_URL": model_url, "OPENAI_API_KEY": "scripted", "DESK_LOG": str(log)}
        with patch.dict(os.environ, kept | ours, clear=True):
            console.print("[bold]1. Record.[/bold] A refund desk agent serves four customers. Its model is scripted.")
            _record(server.url)
            recorded = log.read_text()
            console.print(
                f"   Its exporter sent OTLP spans here, and its tools ran {len(recorded.splitlines())} times.\n"
            )
            cohort = server.store.cohorts.create("refunds", server.store.sessions.ids()[::-1])
            console.print(f"[bold]2. Freeze.[/bold] The {cohort.size} sessions become the cohort {cohort.reference}.\n")
            console.print("[bold]3. Replay it unchanged.[/bold]")
            unchanged = run("unchanged")
            live = unchanged.header.model_calls.live
            console.print(f"   {unchanged.verdict.upper()}: {unchanged.header.reason} Live model calls: {live}.\n")
            console.print("[bold]4. Try a cheaper model.[/bold]")
            cheaper = run("cheaper model", override={"model": "small"})
    print_run(console, cheaper)
    ran = len(log.read_text().removeprefix(recorded).splitlines())
    console.print(f"\nTools that really ran during the replays: {ran}.")
    console.print(_YOUR_TURN, soft_wrap=True)
    return {"unchanged": pack_run(unchanged), "cheaper_model": pack_run(cheaper), "tools_run_in_replays": ran}


def _record(endpoint: str) -> None:
    environment = os.environ | {"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint}
    agents = [subprocess.Popen(_AGENT + turns, env=environment, stdout=subprocess.DEVNULL) for turns in _CONVERSATIONS]
    if {agent.wait() for agent in agents} != {0}:
        raise PlayheadError("The demo's agent failed. Its error is above.")
