"""Spans gathered into OTLP requests of a bounded size."""

from collections.abc import Callable, Iterator

from playhead.importers.importer import Found
from playhead.importers.records import Fault, Record
from playhead.ingest.checks import remove_faulty
from playhead.otlp.encode import encode
from playhead.otlp.signals import LOGS, METRICS, TRACES, Request, Signal, signal_of
from playhead.session.span import Span

BATCH_BYTES = 4 << 20
_SPAN_BYTES = 500  # what a span takes beside its attributes' text


class Batches:
    def __init__(self, send: Callable[[Request], None], report: Callable[[Fault], None]) -> None:
        self._send, self._report = send, report
        self._spans: list[tuple[Span, Record]] = []
        self._requests = {signal: signal.request() for signal in (TRACES, LOGS)}
        self._size = 0

    def add(self, found: Found, record: Record) -> None:
        if isinstance(found, Span):
            self._spans.append((found, record.holding(None)))
            self._grow(_SPAN_BYTES + sum([len(value) for value in found.attributes.values() if isinstance(value, str)]))
        elif (signal := signal_of(found)) is not METRICS:
            refusal = remove_faulty(found).partial_success
            if getattr(refusal, signal.rejected):
                self._report(record.fault(refusal.error_message))
            for part in _parts(found, signal) if found.ByteSize() > BATCH_BYTES else [found]:
                self._requests[signal].MergeFrom(part)  # type: ignore[arg-type]
                self._grow(part.ByteSize())

    def flush(self) -> None:
        spans, requests = self._spans, list(self._requests.values())
        self._spans, self._requests, self._size = [], {signal: signal.request() for signal in self._requests}, 0
        for request in (self._encoded(spans), *requests):
            if signal_of(request).count(request):
                self._send(request)

    def _grow(self, size: int) -> None:
        self._size += size
        if self._size >= BATCH_BYTES:
            self.flush()

    def _encoded(self, spans: list[tuple[Span, Record]]) -> Request:
        try:
            return encode(span for span, _ in spans)
        except (ValueError, TypeError, RecursionError):
            return encode(span for span, record in spans if self._fits(span, record))

    def _fits(self, span: Span, record: Record) -> bool:
        try:
            encode([span])
        except (ValueError, TypeError, RecursionError) as error:
            self._report(record.fault(f"a span can't hold one of its fields ({error})"))
            return False
        return True


def _parts(request: Request, signal: Signal) -> Iterator[Request]:
    """A request for each span or log record."""
    _, scopes, items = signal.levels
    for resource in signal.resources(request):
        for scope in getattr(resource, scopes):
            for item in getattr(scope, items):
                part = signal.request()
                getattr(signal.resources(part).add(resource=resource.resource), scopes).add(
                    scope=scope.scope, **{items: [item]}
                )
                yield part
