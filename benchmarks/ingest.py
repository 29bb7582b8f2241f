"""Ingest, from the first request until the sessions can be queried, and what it leaves on disk."""

import json
import subprocess
import sys
import time
from pathlib import Path

import grpc

from benchmarks.measuring import cpu_of, playhead_server, row, size_on_disk
from benchmarks.peers import servers
from playhead.otlp.signals import TRACES
from playhead.store.remote import connect
from tests.support.otlp import post
from tests.support.processes import wait_until

SESSIONS = 500


def workload(folder, sessions, *options):
    """Its requests, and how many spans they hold."""
    command = [sys.executable, Path(__file__).with_name("workload.py"), folder, str(sessions), *options]
    totals = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return [path.read_bytes() for path in sorted(folder.iterdir())], totals["spans"]


def ingest(db, requests, transport="HTTP", sessions=SESSIONS):
    """The server's CPU seconds. A first request, which loads the dialects and prices, is not counted."""
    with (
        playhead_server(db) as (process, url, address),
        grpc.insecure_channel(address) as channel,
        connect(url) as store,
    ):
        send = channel.unary_unary(f"/{TRACES.service}/Export") if transport == "gRPC" else lambda body: post(url, body)
        send(requests[0])
        store.sessions.count()
        before = cpu_of(process.pid)
        for request in requests:
            send(request)
        assert store.sessions.count() == sessions
        return cpu_of(process.pid) - before


def ingest_in_peer(start, home, requests, spans):
    home.mkdir()
    with start(home) as peer:
        before = cpu_of(peer.process.pid)
        for request in requests:
            peer.send(request)
        wait_until(lambda: time.sleep(1) or peer.stored_spans() == spans, seconds=900)
        return spans / (cpu_of(peer.process.pid) - before), size_on_disk(peer.database)


def measure(folder, with_peers):
    for dialect in ("openinference", "genai"):
        requests, spans = workload(folder / dialect, SESSIONS, "--dialect", dialect)
        rate = disk = None
        if with_peers:
            rate, _ = ingest_in_peer(servers.mlflow, folder / f"mlflow-{dialect}", requests, spans)
            _, disk = ingest_in_peer(servers.phoenix, folder / f"phoenix-{dialect}", requests, spans)
        for transport in ("HTTP", "gRPC"):
            seconds = ingest(db := folder / f"{dialect}-{transport}.db", requests, transport)
            row(
                f"Ingest, {dialect}, {transport}: spans per CPU second",
                spans / seconds,
                rate,
                "MLflow",
                more_is_better=True,
            )
        row(f"Disk, {dialect}: MB", size_on_disk(db), disk, "Phoenix")
