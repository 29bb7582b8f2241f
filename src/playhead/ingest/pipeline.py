"""Check, mask, store."""

from collections.abc import Mapping, Sequence

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from playhead.ingest.checks import remove_faulty
from playhead.otlp.signals import Request, Response, signal_of
from playhead.secrets import Masker
from playhead.secrets.otlp import mask_message
from playhead.store import Store
from playhead.store.remote import RemoteStore


class Ingest:
    """`queues` names, for each signal, the outbox queues that get a copy to forward."""

    def __init__(
        self, store: Store, masker: Masker | None = None, queues: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        self._store = store
        self._masker = masker or Masker()
        self._queues = queues or {}

    def accept(self, request: Request) -> Response:
        """Return once the request is on disk, here or on a server. It is changed in place."""
        response = self.prepare(request)
        if isinstance(self._store, RemoteStore):
            self._store.send(request)
        else:
            self.commit([request])
        return response

    def prepare(self, request: Request, encoded: bytes | None = None) -> Response:
        """Make the request fit to store. `encoded` is its protobuf, if that is at hand."""
        response = remove_faulty(request)
        mask_message(request, self._masker, encoded)
        return response

    def commit(self, requests: Sequence[Request]) -> None:
        """Store prepared requests in one transaction."""
        spans = (each.resource_spans for each in requests if isinstance(each, ExportTraceServiceRequest))
        logs = (each.resource_logs for each in requests if isinstance(each, ExportLogsServiceRequest))
        self._store.spans.add(
            [group for groups in spans for group in groups],
            [group for groups in logs for group in groups],
            outgoing=self._outgoing(requests),
        )

    def _outgoing(self, requests: Sequence[Request]) -> list[tuple[str, bytes]]:
        outgoing: list[tuple[str, bytes]] = []
        for request in requests if self._queues else ():
            signal = signal_of(request)
            if (queues := self._queues.get(signal.name)) and signal.count(request):
                encoded = request.SerializeToString()
                outgoing += [(queue, encoded) for queue in queues]
        return outgoing
