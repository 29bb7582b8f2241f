"""What every benchmark measures with."""

import contextlib
import resource
import statistics
import subprocess
import time

import psutil

from tests.support.processes import PLAYHEAD, free_port, running


def cpu_of(*pids):
    """Seconds used so far by these processes and all that they started."""
    total = 0.0
    for pid in pids:
        for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
    return total


def cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def megabytes_of(pid):
    return psutil.Process(pid).memory_info().rss / 1e6


def size_on_disk(database):
    return sum(path.stat().st_size for path in database.parent.glob(f"{database.name}*")) / 1e6


def median_seconds(work, times=5):
    def once():
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return statistics.median(once() for _ in range(times))


@contextlib.contextmanager
def playhead_server(db):
    """Its process, URL and gRPC address."""
    http, grpc = free_port(), free_port()
    command = [PLAYHEAD, "serve", "--db", db, "--http-port", http, "--grpc-port", grpc]
    with running(command, grpc, stdout=subprocess.DEVNULL) as process:
        yield process, f"http://127.0.0.1:{http}", f"127.0.0.1:{grpc}"


def row(work, ours, theirs=None, peer="", *, more_is_better=False):
    figures = [f"{value:,.0f}" if value >= 100 else f"{value:.3g}" for value in (ours, theirs or 0)]
    ratio = f"{ours / theirs if more_is_better else theirs / ours:.1f}×" if theirs else ""
    print(f"| {work} | {figures[0]} | {f'{figures[1]} ({peer})' if theirs else ''} | {ratio} |", flush=True)
