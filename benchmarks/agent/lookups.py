"""Times recorded-tool lookups from inside an agent, and answers with their median in seconds."""

import statistics
import time

import desk


def measure(text):
    times = []
    for _ in range(1000):
        started = time.perf_counter()
        desk.lookup_order(text.split()[2].rstrip(","))
        times.append(time.perf_counter() - started)
    return statistics.median(times)
