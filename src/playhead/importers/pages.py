"""The wrappers that APIs and dataframes put around rows. They say nothing of the vendor."""

from collections.abc import Iterable

from playhead.session.jsontext import Json

_LISTS = (
    *("data", "traces", "spans", "runs", "items", "events", "rows", "records", "results"),
    *("batch", "sessions", "conversations"),
)


def rows_of(page: Json) -> Iterable[Json] | None:
    """None unless `page` wraps rows."""
    if not isinstance(page, dict):
        return page if isinstance(page, list) and all(isinstance(row, dict | list) for row in page) else None
    columns: Json = page.get("columns")
    data: Json = page.get("data")
    if _all(columns, str) and _all(data, list):  # pandas, orient="split"
        return (dict(zip(columns, row, strict=False)) for row in data)
    if _all(columns, dict) and all(isinstance(column.get("values"), list) for column in columns):  # Logfire's v1 API
        names = [str(column.get("name")) for column in columns]
        rows = zip(*(column["values"] for column in columns), strict=False)
        return (dict(zip(names, row, strict=True)) for row in rows)
    for name in _LISTS:
        if isinstance(page.get(name), list):
            return list(page[name])
    for name in ("result", "trace"):  # Jaeger's v3 API; Tempo's v2 API and MLflow's
        if isinstance(page.get(name), dict):
            return [page[name]]
    return None


def is_frame(value: Json) -> bool:
    """Whether pandas saved it as `{column: {index: cell}}`, its default, or as `{index: {column: cell}}`."""
    if not isinstance(value, dict) or len(value) < 2:
        return False
    first = next(iter(value.values()))
    return all(isinstance(part, dict) and part and part.keys() == first.keys() for part in value.values())


def by_column(frame: dict[str, Json]) -> Iterable[Json]:
    return ({name: column[index] for name, column in frame.items()} for index in next(iter(frame.values())))


def _all(values: Json, kind: type) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(value, kind) for value in values)
