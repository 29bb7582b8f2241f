"""Arize Phoenix: span objects, the CLI's traces, and saved dataframes."""

from collections.abc import Iterable, Iterator
from urllib.parse import quote, unquote

from playhead.importers import envelope
from playhead.importers.api import Api, setting, stamp
from playhead.importers.importer import PullingImporter, Query
from playhead.importers.records import Record
from playhead.importers.row import Row, structured
from playhead.session.jsontext import Json
from playhead.session.span import Event, Span

# Phoenix parses these two from JSON, and its API then spreads them over dotted keys.
_OBJECTS = ("metadata", "tool.parameters")
# A dataframe has a column for each of OpenInference's names, so these hold text, however it looks.
_TEXT_COLUMNS = (".value", ".invocation_parameters", ".description", ".name", ".id", ".template")


class Phoenix(PullingImporter):
    name = "phoenix"

    def recognises(self, row: Row) -> bool:
        if row.has("context"):
            return row.has("start_time") and not row.has("span_attributes") and not _from_mlflow(row)
        return row.has("context.trace_id")

    def read(self, row: Row, record: Record) -> Iterable[Span]:
        ids, status = Row(row.under("context")), row.loose_row("status")
        start, kind = row.time("start_time"), row.text("span_kind")
        attributes = _attributes(row)
        if kind and kind != "UNKNOWN":
            attributes.setdefault("openinference.span.kind", kind)
        yield Span(
            trace_id=envelope.trace_id(ids.required("trace_id")),
            span_id=envelope.span_id(ids.required("span_id")),
            parent_id=envelope.parent_id(row.text("parent_id")),
            name=row.text("name") or "",
            start_ns=start,
            end_ns=row.time("end_time") or start,
            attributes=attributes,
            events=[
                Event(event.text("name") or "", event.time("timestamp"), _flat(event.row("attributes").fields))
                for event in row.rows("events")
            ],
            failed="ERROR" in (row.get("status_code"), status.get("status_code")),
            status_message=row.text("status_message") or status.text("description") or "",
            resource=row.loose_row("resource").under("attributes"),
        )

    def pull(self, query: Query) -> Iterator[Json]:
        key = setting("PHOENIX_API_KEY")
        pairs = (pair.partition("=") for pair in (setting("PHOENIX_CLIENT_HEADERS") or "").split(",") if pair)
        url = setting("PHOENIX_ENDPOINT", "PHOENIX_BASE_URL", "PHOENIX_COLLECTOR_ENDPOINT") or "http://localhost:6006"
        api = Api(
            url.rstrip("/").removesuffix("/v1/traces"),
            {"Authorization": key and f"Bearer {key}"} | {name.strip(): unquote(value) for name, _, value in pairs},
            "--project, PHOENIX_COLLECTOR_ENDPOINT and PHOENIX_API_KEY",
        )
        project = query.project or setting("PHOENIX_PROJECT", "PHOENIX_PROJECT_NAME") or "default"
        window = {"start_time": stamp(query.since), "end_time": stamp(query.until)}
        cursor = None
        while True:
            page = api.get(f"/v1/projects/{quote(project, safe='')}/spans", limit=1000, cursor=cursor, **window)
            yield from page.items("data")
            if not (cursor := page.text("next_cursor")):
                return


def _from_mlflow(row: Row) -> bool:
    """MLflow 2 wrote its spans with the same fields."""
    return row.loose_row("attributes").has("mlflow.traceRequestId") and not row.has("span_kind")


def _attributes(row: Row) -> dict[str, Json]:
    columns = {
        key.removeprefix("attributes."): _cell(key, value)
        for key, value in row.fields.items()
        if key.startswith("attributes.") and value is not None
    }
    attributes = _flat(row.row("attributes").fields | columns)
    for name in _OBJECTS:
        if spread := [key for key in attributes if key.startswith(name)]:
            _gather(attributes, name, spread)
    return attributes


def _cell(key: str, value: Json) -> Json:
    if ".token_count." in key:
        return Row({key: value}).number(key)
    # JSON text was sent as text. What pandas wrote as a repr was a list or a dict.
    is_repr = isinstance(value, str) and value.startswith(("{'", "[{'", "['"))
    if key.endswith(("_messages", "llm.tools")) or (is_repr and not key.endswith(_TEXT_COLUMNS)):
        return structured(value)
    return value


def _flat(nested: dict[str, Json], prefix: str = "") -> dict[str, Json]:
    """Undo Phoenix's nesting of dotted names."""
    flat: dict[str, Json] = {}
    for key, value in nested.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            value = {str(index): item for index, item in enumerate(value)}
        if isinstance(value, dict) and prefix + key not in _OBJECTS and not key.endswith("json_schema"):
            flat |= _flat(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def _gather(attributes: dict[str, Json], name: str, keys: list[str]) -> None:
    for key in keys:
        if key.startswith(f"{name}."):
            *path, last = name, *key.removeprefix(f"{name}.").split(".")
            target: Json = attributes
            for part in path:
                target = target.setdefault(part, {}) if isinstance(target, dict) else None
            if isinstance(target, dict):
                target[last] = attributes.pop(key)
