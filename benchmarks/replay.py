"""Replay, lookup, import, memory and start-up, beside Kitaru."""

import contextlib
import json
import os
import subprocess
import time
from datetime import UTC, datetime
from pathlib import Path

import yaml

from benchmarks.measuring import cpu_of, cpu_of_children, median_seconds, megabytes_of, playhead_server, row
from benchmarks.peers.kitaru import kitaru
from playhead import Playhead
from playhead.store import open_store
from tests.support.desk import DESK, environment, scripted_model
from tests.support.processes import PLAYHEAD, free_port, playhead, playhead_json, running

AGENT = Path(__file__).with_name("agent")
PACKAGES = (
    "pydantic-ai-slim[openai]==2.85.0",
    "openai==3.77.0",
    "opentelemetry-exporter-otlp-proto-http==1.46.2",
    "aiohttp",
)
QUESTIONS = [f"Refund order A-{number}, it arrived damaged." for number in range(1001, 1064) if number % 5][:50]
IMPORTED_SESSIONS = 500


def run(env, *pids, **settings):
    """CPU seconds for each case, over the whole command and any servers, and the run."""
    Path("checks.py").write_text(
        'def refunds(session): return any(c.tool == "issue_refund" for c in session.tool_calls)'
    )
    Path("playhead.yaml").write_text(yaml.safe_dump({"cohort": "all", "evaluators": ["checks.py:refunds"]} | settings))
    before = cpu_of_children() + cpu_of(*pids)
    done = playhead_json("run", env=env, exits=0 if "hooks" not in settings else None)
    return (cpu_of_children() + cpu_of(*pids) - before) / len(done["cases"]), done


def run_service(python, env):
    proxy, port = free_port(), free_port()
    through = env | {"OPENAI_BASE_URL": f"http://127.0.0.1:{proxy}/v1"}
    with (
        running([PLAYHEAD, "proxy", "--port", proxy], proxy, env, stdout=subprocess.DEVNULL) as one,
        running([python, AGENT / "service.py", port], port, through) as two,
    ):
        agent = {"url": f"http://127.0.0.1:{port}", "proxy": f"http://127.0.0.1:{proxy}"}
        return run(env, one.pid, two.pid, agent=agent, network="open")[0]


def write_phoenix_export(path, sessions):
    """The recorded traces over again, under new ids. Return the number of spans."""
    with open_store() as store:
        traces = [store.sessions.spans(each) for each in store.sessions.ids()]
    kinds = {"chat": "LLM", "execute_tool": "TOOL", "invoke_agent": "AGENT"}
    rows = []
    for number in range(sessions):
        trace_id = os.urandom(16).hex()
        for span in traces[number % len(traces)]:
            start, end = (datetime.fromtimestamp(at / 1e9, UTC).isoformat() for at in (span.start_ns, span.end_ns))
            fields = {
                "name": span.name,
                "context": {"trace_id": trace_id, "span_id": span.span_id},
                "parent_id": span.parent_id,
            }
            fields |= {
                "span_kind": kinds[span.attributes["gen_ai.operation.name"]],
                "start_time": start,
                "end_time": end,
            }
            rows.append(
                fields | {"status_code": "OK", "attributes": span.attributes | {"gen_ai.conversation.id": trace_id}}
            )
    path.write_text("".join(json.dumps(each) + "\n" for each in rows))
    return len(rows)


def measure(folder, with_peers):
    python = environment(*PACKAGES)
    with scripted_model() as model, contextlib.ExitStack() as stack:
        env = model.env | {"PYTHONPATH": f"{AGENT}:{DESK / 'agents'}"}
        with playhead_server(".playhead/playhead.db") as (process, url, _):
            time.sleep(2)
            idle = megabytes_of(process.pid)
            recording = os.environ | env | {"RECORD": "1", "OTEL_EXPORTER_OTLP_ENDPOINT": url}
            subprocess.run(
                [python, AGENT / "shop.py", *QUESTIONS], env=recording, check=True, stdout=subprocess.DEVNULL
            )
        playhead("cohort", "create", "all")
        playhead("cohort", "create", "one", "--limit", 1)
        script = {"command": [python, str(AGENT / "shop.py"), "{turns}"]}
        replays = {
            "a script": run(env, agent=script)[0],
            "a script, `model: live`": run(env, agent=script, model="live")[0],
            "`function:`": run(env, agent={"function": "shop:reply", "python": python})[0],
            "`url:`": run_service(python, env),
        }
        timing = {"hooks": {"functions": ["desk:lookup_order"]}, "tools": {"lookup_order": {"reuse": True}}}
        lookup = float(
            run(env, cohort="one", agent={"function": "lookups:measure"}, **timing)[1]["cases"][0]["outputs"][0]
        )
        spans = write_phoenix_export(export := folder / "export.jsonl", IMPORTED_SESSIONS)
        importing = median_seconds(lambda: playhead("import", export, "--db", os.urandom(4).hex()), 3)
        importing_alone = median_seconds(lambda: Playhead(os.urandom(4).hex()).import_files(export), 3)
        helping = median_seconds(lambda: playhead("--help"))

        peer = stack.enter_context(kitaru(folder, env)) if with_peers else None
        theirs = peer and peer.replay(AGENT / "wrapped.py", QUESTIONS)
        for name, seconds in replays.items():
            row(f"Replay of {name}: CPU seconds each", seconds, theirs, "Kitaru")
        row("Recorded-tool lookup: median ms", lookup * 1000, peer and peer.lookup_seconds() * 1000, "Kitaru")
        if peer:  # its first import installs the importer
            write_phoenix_export(folder / "first.jsonl", 1)
            peer.import_seconds(folder / "first.jsonl")
        rate = peer and spans / peer.import_seconds(export)
        for name, seconds in (("in a running process", importing_alone), ("the whole command", importing)):
            row(f"File import, {name}: spans per second", spans / seconds, rate, "Kitaru", more_is_better=True)
        row("Idle server: MB", idle, peer and peer.idle_megabytes, "Kitaru")
        row("`--help`: seconds", helping, peer and peer.help_seconds(), "Kitaru")
