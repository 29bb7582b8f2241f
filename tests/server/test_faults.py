"""Acknowledged means stored, whatever is killed, full or down."""

import contextlib
import itertools
import os
import random
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
import urllib3

from playhead.otlp.encode import encode
from playhead.server import embedded
from playhead.store import open_store
from tests.support.otlp import KEY, agent_span, http, one_session, post, span, tool_span
from tests.support.postgres import postgres_server
from tests.support.processes import PLAYHEAD, ROOT, free_port, running, wait_until


@contextlib.contextmanager
def serving(db, port, *options, **env):
    command = [PLAYHEAD, "serve", "--db", db, "--http-port", port, "--grpc-port", 0, *options]
    with running(command, port, env, stdout=subprocess.DEVNULL) as process:
        yield process


def tool_counts(db):
    with open_store(db) as store:
        return {int(each.id, 16): each.tool_calls for each in store.sessions.list()}


@pytest.mark.slow
def test_twenty_kills_under_load_lose_and_double_nothing(db):
    port, traces, acknowledged, done = free_port(), itertools.count(1), set(), threading.Event()

    def send():
        trace = next(traces)
        while not done.is_set():
            with contextlib.suppress(urllib3.exceptions.HTTPError):
                if post(f"http://127.0.0.1:{port}", one_session(trace)).status == 200:
                    acknowledged.add(trace)
                    trace = next(traces)
            time.sleep(0.005)

    senders = [threading.Thread(target=send) for _ in range(4)]
    for sender in senders:
        sender.start()
    try:
        for kill in range(20):
            with serving(db, port) as process:
                time.sleep(random.Random(kill).uniform(0.1, 0.9))
                process.kill()
    finally:
        done.set()
        for sender in senders:
            sender.join()
    stored = tool_counts(db)
    assert len(acknowledged) > 200 and acknowledged <= stored.keys() and set(stored.values()) == {1}


@pytest.mark.slow
def test_three_replicas_share_one_sessions_spans(postgres):
    db, ports, chance = postgres.new_database(), [free_port() for _ in range(3)], random.Random(0)
    spans = [each for n in range(1, 21) for each in (agent_span(n, "c"), *(tool_span(n, k) for k in range(2, 12)))] * 2
    chance.shuffle(spans)
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(6) as pool:
        for port in ports:
            stack.enter_context(serving(db, port))

        def send(each):
            time.sleep(0.04)  # so that assembly runs while spans still arrive
            return post(f"http://127.0.0.1:{chance.choice(ports)}", encode([each])).status

        assert set(pool.map(send, spans)) == {200}
    assert list(tool_counts(db).values()) == [200]


@pytest.mark.slow
def test_a_postgresql_restart_gives_retryable_errors_and_then_recovers():
    with postgres_server() as postgres, embedded(postgres.new_database()) as server:
        assert post(server.url, one_session(1)).status == 200
        postgres.stop()
        refused = post(server.url, one_session(2))
        assert (refused.status, "Retry-After" in refused.headers) == (503, True)
        assert http.request("GET", f"{server.url}/readyz").status == 503
        postgres.start()
        assert post(server.url, one_session(2)).status == 200
        assert server.store.sessions.count() == 2


def fill_the_disk(db, folder):
    """Runs in a mount namespace, in which `folder` is a small file system."""
    ballast, acknowledged = Path(folder, "ballast"), 0
    with embedded(db) as server:
        with contextlib.suppress(OSError), ballast.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(1 << 16))
        while (status := post(server.url, one_session(acknowledged + 1, result=os.urandom(9000).hex())).status) == 200:
            acknowledged += 1
        assert status == 503
        ballast.unlink()
        wait_until(lambda: post(server.url, one_session(acknowledged + 1)).status == 200)
        assert server.store.sessions.count() == acknowledged + 1


FULL_DISK = """
import sys, tempfile
from tests.server.test_faults import fill_the_disk, postgres_server
tempfile.tempdir = folder = sys.argv[1]
if sys.argv[2] == "sqlite":
    fill_the_disk(f"{folder}/store.db", folder)
else:
    with postgres_server() as postgres:
        fill_the_disk(postgres.new_database(), folder)
"""


@pytest.mark.slow
@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_full_disk_gives_retryable_errors_and_then_recovers(database):
    mount = 'mount -t tmpfs -o size=120m,mode=777 none /mnt && exec "$@"'
    namespace = ["unshare", "-m"] if os.geteuid() == 0 else ["unshare", "-Urm"]
    command = [*namespace, "sh", "-c", mount, "sh", sys.executable, "-c", FULL_DISK, "/mnt", database]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]


@pytest.mark.parametrize("protocol", ["http", "grpc"])
def test_a_dead_backend_gets_its_backlog_after_a_restart(db, protocol):
    port = free_port()
    forward = [{"endpoint": f"http://127.0.0.1:{port}", "protocol": protocol}]
    with embedded(db, forward=forward) as server:
        for trace in (1, 2, 3):
            assert post(server.url, one_session(trace, result=f"key: {KEY}")).status == 200
        post(server.url, encode([span(4, name="GET /health")]))
    with embedded("backend.db", **{f"{protocol}_port": port}) as backend, embedded(db, forward=forward) as server:
        wait_until(lambda: backend.store.sessions.count() == 3)
        assert list(backend.store.sessions.each()) == list(server.store.sessions.each())


@pytest.mark.slow
def test_overload_is_pushed_back_and_memory_stays_flat(db):
    port, body = free_port(), one_session(result=os.urandom(2 << 20).hex()).SerializeToString()
    with serving(db, port, PLAYHEAD_MAX_PENDING_MIB="16") as process, ThreadPoolExecutor(16) as pool:

        def send(_):
            with contextlib.suppress(urllib3.exceptions.ProtocolError):
                return post(f"http://127.0.0.1:{port}", body).status

        statuses, sizes = set(), []
        for _ in range(4):
            statuses |= set(pool.map(send, range(60)))
            sizes.append(psutil.Process(process.pid).memory_info().rss)
    assert 200 in statuses and statuses & {429, 503} and statuses <= {200, 429, 503, None}
    assert sizes[-1] < sizes[0] + (200 << 20)


def test_sigterm_drains_and_exits_cleanly():
    port = free_port()
    with serving("store.db", port) as process:
        post(f"http://127.0.0.1:{port}", one_session())
        process.terminate()
        assert process.wait(20) == 0
    assert tool_counts("store.db") == {1: 1}
