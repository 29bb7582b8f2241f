"""What /metrics shows. No label holds anything that a caller chose."""

import functools

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from playhead.otlp.signals import SIGNALS, Request, Response, signal_of


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        counter = functools.partial(Counter, namespace="playhead", registry=self.registry)
        gauge = functools.partial(Gauge, namespace="playhead", registry=self.registry)
        requests = counter("otlp_requests", "Export requests.", ["signal", "transport", "status"])
        accepted = counter("accepted_items", "Spans, log records and metrics acknowledged.", ["signal"])
        refused = counter("refused_items", "Spans and log records refused through partial success.", ["signal"])
        self.requests = functools.cache(requests.labels)
        self._items = {name: (accepted.labels(name), refused.labels(name)) for name in SIGNALS}
        self.forwarded = counter("forwarded_items", "Items that a backend took or refused.", ["queue", "outcome"])
        self.forward_retries = counter("forward_retries", "Exports to a backend that will be tried again.", ["queue"])
        self.forward_backlog = gauge("forward_backlog", "Requests stored and not yet forwarded.", ["queue"])
        self.assembly_backlog = gauge("assembly_backlog", "Pieces of traces stored and not yet assembled.")
        self.pending_bytes = gauge("pending_bytes", "Memory held by requests that are not yet stored.")
        self.store_up = gauge("store_up", "1 if the store answers.")
        self.commit_seconds = Histogram(
            "playhead_commit_seconds", "Time to store one group of requests.", registry=self.registry
        )

    def count_items(self, request: Request, response: Response) -> None:
        signal = signal_of(request)
        accepted, refused = self._items[signal.name]
        accepted.inc(signal.count(request))
        if response.HasField("partial_success"):
            refused.inc(getattr(response.partial_success, signal.rejected))

    def count_forwarded(self, queue: str, outcome: str, amount: int) -> None:
        (self.forward_retries.labels(queue) if outcome == "retry" else self.forwarded.labels(queue, outcome)).inc(
            amount
        )
