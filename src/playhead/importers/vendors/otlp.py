"""OTLP as JSON: the Collector's files, saved requests, and Tempo's and Phoenix's downloads."""

from collections.abc import Iterable

from playhead.importers.importer import Importer
from playhead.importers.records import Record
from playhead.importers.row import Row
from playhead.otlp.json import from_json
from playhead.otlp.signals import LOGS, TRACES, Request
from playhead.session.jsontext import Json

_SPANS = ("resourceSpans", "resource_spans", "batches")
_LOGS = ("resourceLogs", "resource_logs")
_OLD_SCOPES = ("instrumentationLibrarySpans", "instrumentation_library_spans")


class Otlp(Importer):
    name = "otlp"

    def recognises(self, row: Row) -> bool:
        whole = row.has(*_SPANS, *_LOGS, "resourceMetrics", "resource_metrics")
        return whole or _is_resource(row) or _is_span(row)

    def read(self, row: Row, record: Record) -> Iterable[Request]:
        if _is_span(row):
            row = Row({"scopeSpans": [{"spans": [row.fields]}]})
        if resources := [row] if _is_resource(row) else row.rows(*_SPANS):
            yield from_json({"resourceSpans": [_current(resource) for resource in resources]}, TRACES.request)
        if logs := row.items(*_LOGS):
            yield from_json({"resourceLogs": logs}, LOGS.request)


def _is_resource(row: Row) -> bool:
    return row.has("scopeSpans", "scope_spans", *_OLD_SCOPES)


def _is_span(row: Row) -> bool:
    """Phoenix's `/spans/otlpv1` lists spans with no resource around them."""
    return row.has("startTimeUnixNano", "start_time_unix_nano") and not isinstance(row.get("attributes"), dict)


def _current(resource: Row) -> dict[str, Json]:
    """Tempo still writes the names that OTLP had before 1.0."""
    scopes = [
        {"scope": scope.get("scope", "instrumentationLibrary", "instrumentation_library"), "spans": scope.get("spans")}
        for scope in resource.rows("scopeSpans", "scope_spans", *_OLD_SCOPES)
    ]
    return {"resource": resource.get("resource"), "scopeSpans": scopes}
