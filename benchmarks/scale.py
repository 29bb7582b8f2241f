"""Large and awkward inputs, through each interface. No peer is measured here."""

import json
import random
import time
from pathlib import Path

from benchmarks.ingest import ingest, workload
from benchmarks.measuring import median_seconds, playhead_server, row, size_on_disk
from playhead.ingest import Ingest
from playhead.otlp.encode import encode
from playhead.store import open_store
from playhead.store.remote import connect
from tests.support.otlp import agent_span, http, span, tool_span
from tests.support.postgres import postgres_server
from tests.support.processes import playhead

STORED = 100_000


def fill(db, sessions):
    chance = random.Random(7)
    words = [f"word{number}" for number in range(5000)]
    with open_store(db) as store:
        for start in range(1, sessions + 1, 1000):
            spans = []
            for trace in range(start, start + 1000):
                root, tool = agent_span(trace), tool_span(trace, result=json.dumps({"status": chance.choice(words)}))
                root.attributes["input.value"] = "Refund " + " ".join(chance.choices(words, k=12))
                tool.failed, tool.status_message = trace % 50 == 0, f"no such order: {trace}"
                for each in (root, tool):
                    each.start_ns, each.end_ns = each.start_ns + trace * 10**9, each.end_ns + trace * 10**9
                spans += [root, tool]
            Ingest(store).accept(encode(spans))
            store.sessions.count()


def long_session(turns):
    """Each turn adds 2 KB, and its request repeats all the turns before it."""
    history, requests = [], []
    for turn in range(1, turns + 1):
        question, answer = ({"role": role, "content": random.randbytes(500).hex()} for role in ("user", "assistant"))
        request = {"model": "large", "messages": [*history, question]}
        attributes = {"openinference.span.kind": "LLM", "session.id": "long", "input.value": json.dumps(request)}
        call = span(turn, turn, attributes=attributes | {"output.value": json.dumps(answer)})
        requests.append(encode([call]).SerializeToString())
        history += [question, answer]
    return requests


def pages(name, db):
    fill(db, STORED)
    with playhead_server(db) as (_, url, _), connect(url) as store:
        paths = {
            "list": "/sessions",
            "filtered list": "/sessions?tool=lookup&agent=desk&offset=500",
            "search for a rare word": "/sessions?text=word4242",
            "search for a common word": "/sessions?text=refund",
            "session": f"/sessions/{4242:032x}",
            "overview": "/",
        }
        for page, path in paths.items():
            assert http.request("GET", url + path).status == 200
            seconds = median_seconds(lambda path=path: http.request("GET", url + path))
            row(f"{STORED:,} sessions, {name}, page: {page}, ms", seconds * 1000)
        row(
            f"{STORED:,} sessions, {name}, API: newest 50, ms",
            median_seconds(lambda: store.sessions.list(None, 50)) * 1000,
        )
    for title, arguments in {
        "`sessions list --limit 50`": ("sessions", "list", "--limit", 50),
        "`cohort create` of 1,000": ("cohort", "create", "some", "--sample", 1000),
    }.items():
        row(f"{STORED:,} sessions, {name}, {title}: seconds", timed(*arguments, "--db", db))


def timed(*arguments):
    started = time.perf_counter()
    playhead(*arguments)
    return time.perf_counter() - started


def measure(folder, with_peers):
    with postgres_server() as postgres:
        requests, spans = workload(folder / "other", 2000, "--seed", "9", "--dialect", "genai")
        for name, db in (("SQLite", folder / "other.db"), ("PostgreSQL", postgres.new_database())):
            seconds = ingest(db, requests, sessions=2000)
            row(f"Ingest of 2,000 sessions, another seed, {name}: spans per server CPU second", spans / seconds)
        pages("SQLite", folder / "many.db")
        pages("PostgreSQL", postgres.new_database())
    requests, spans = workload(folder / "single", 200, "--batch", "1", "--dialect", "genai")
    row(
        "Ingest, one span a request: spans per CPU second", spans / ingest(folder / "single.db", requests, sessions=200)
    )
    row(
        "A 200-turn session, 40 MB sent: CPU seconds to ingest",
        ingest(db := folder / "long.db", long_session(200), sessions=1),
    )
    row("The same: MB on disk", size_on_disk(db))
    playhead("cohort", "create", "long", "--db", db)
    Path("long.yaml").write_text("{cohort: long, agent: recorded}")
    row("The same: seconds to replay with `agent: recorded`", timed("run", "long.yaml", "--db", db))
    large = encode([agent_span(), tool_span(result=random.randbytes(2_500_000).hex())]).SerializeToString()
    row("A 5 MB tool result: CPU seconds to ingest", ingest(folder / "large.db", [large], sessions=1))
    Path("echo.py").write_text("def reply(text): return text")
    for size in (100, 1000):
        Path("cases.jsonl").write_text("".join(f'{{"input": "{n}", "reference": "{n}"}}\n' for n in range(size)))
        Path("echo.yaml").write_text(
            "{cohort: cases.jsonl, agent: {function: 'echo:reply'}, evaluators: [equals_reference]}"
        )
        row(f"A {size:,}-case run of a trivial `function:`: seconds", timed("run", "echo.yaml"))
