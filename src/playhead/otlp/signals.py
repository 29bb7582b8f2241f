"""What differs between traces, logs and metrics, so that the code around them is written once."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as logs
from opentelemetry.proto.collector.metrics.v1 import metrics_service_pb2 as metrics
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as traces

Request: TypeAlias = (
    traces.ExportTraceServiceRequest | logs.ExportLogsServiceRequest | metrics.ExportMetricsServiceRequest
)
Response: TypeAlias = (
    traces.ExportTraceServiceResponse | logs.ExportLogsServiceResponse | metrics.ExportMetricsServiceResponse
)

# Protobuf refuses to read messages nested 100 deep, so nothing near that may be built and stored.
MAX_DEPTH = 90
# Stands for the id of a span or log record that could not be read, so that it alone is refused.
UNREADABLE_ID = b"?"


@dataclass(frozen=True)
class Signal:
    name: str
    service: str
    request: type[Request]
    response: type[Response]
    levels: tuple[str, str, str]  # the fields that lead from a request to its items
    rejected: str

    def resources(self, request: Request) -> Any:
        return getattr(request, self.levels[0])

    def item_lists(self, request: Request) -> list[Any]:
        """Each scope's spans, log records or metrics."""
        _, scopes, items = self.levels
        return [getattr(scope, items) for resource in self.resources(request) for scope in getattr(resource, scopes)]

    def count(self, request: Request) -> int:
        return sum(map(len, self.item_lists(request)))


TRACES = Signal(
    "traces",
    "opentelemetry.proto.collector.trace.v1.TraceService",
    traces.ExportTraceServiceRequest,
    traces.ExportTraceServiceResponse,
    ("resource_spans", "scope_spans", "spans"),
    "rejected_spans",
)
LOGS = Signal(
    "logs",
    "opentelemetry.proto.collector.logs.v1.LogsService",
    logs.ExportLogsServiceRequest,
    logs.ExportLogsServiceResponse,
    ("resource_logs", "scope_logs", "log_records"),
    "rejected_log_records",
)
METRICS = Signal(
    "metrics",
    "opentelemetry.proto.collector.metrics.v1.MetricsService",
    metrics.ExportMetricsServiceRequest,
    metrics.ExportMetricsServiceResponse,
    ("resource_metrics", "scope_metrics", "metrics"),
    "rejected_data_points",
)
SIGNALS = {signal.name: signal for signal in (TRACES, LOGS, METRICS)}


def signal_of(request: Request) -> Signal:
    return next(signal for signal in SIGNALS.values() if isinstance(request, signal.request))
