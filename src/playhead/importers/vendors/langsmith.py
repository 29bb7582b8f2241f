"""LangSmith: runs, run trees, CLI exports, and logs of post and patch operations."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

from playhead.importers import envelope
from playhead.importers.api import Api, ApiError, project_of, required_setting, setting, stamp
from playhead.importers.importer import PullingImporter, Query
from playhead.importers.records import Record
from playhead.importers.row import Row, structured
from playhead.session.errors import NotFoundError
from playhead.session.jsontext import Json
from playhead.session.span import Span

NO_PAYLOADS = (
    "Some LangSmith runs have no inputs or outputs field. "
    "Export them with `langsmith trace export DIR --full`, or use --from langsmith."
)
SELECTS = [
    *("ID", "TRACE_ID", "PARENT_RUN_IDS", "DOTTED_ORDER", "NAME", "RUN_TYPE", "START_TIME", "END_TIME"),
    *("INPUTS", "OUTPUTS", "ERROR", "EXTRA", "METADATA", "TAGS", "PROMPT_TOKENS", "COMPLETION_TOKENS", "TOTAL_COST"),
]
LONGEST_RETENTION = timedelta(days=400)
_KINDS = {"llm": "LLM", "tool": "TOOL", "retriever": "RETRIEVER", "embedding": "EMBEDDING"}


class LangSmith(PullingImporter):
    name = "langsmith"

    def recognises(self, row: Row) -> bool:
        return row.has("run_type", "dotted_order") or row.get("operation") in ("post", "patch")

    def read(self, row: Row, record: Record) -> Iterable[Span | Record]:
        if operation := row.text("operation"):
            part = {"run_type": None} | {key: value for key, value in row.fields.items() if key != "operation"}
            self.scratch.hold(self.name, row.required("id"), str(operation == "patch"), record.holding(part))
            return
        if (row.text("run_type") or "").lower() in ("llm", "tool") and not row.has("inputs", "outputs"):
            self.advice.add(NO_PAYLOADS)
        for child in row.rows("child_runs"):
            implied = {"trace_id": _trace(row), "parent_run_id": row.get("id", "run_id"), "run_type": None}
            yield record.holding(implied | {key: value for key, value in child.fields.items() if value is not None})
        yield _span(row)

    def finish(self) -> Iterator[Record]:
        return self.scratch.merged(self.name)

    def pull(self, query: Query) -> Iterator[Json]:
        key = required_setting("LANGSMITH_API_KEY", "LANGCHAIN_API_KEY")
        url = setting("LANGSMITH_ENDPOINT", "LANGCHAIN_ENDPOINT") or "https://api.smith.langchain.com"
        # A self-hosted endpoint ends in /api or /api/v1, and the v2 API lies beside that.
        host = url.rstrip("/").removesuffix("/v1").removesuffix("/api")
        v1 = url.rstrip("/").removeprefix(host)
        headers = {"x-api-key": key, "X-Tenant-Id": setting("LANGSMITH_WORKSPACE_ID")}
        api = Api(host, headers, "LANGSMITH_ENDPOINT, LANGSMITH_API_KEY and LANGSMITH_WORKSPACE_ID")
        project = _project_id(api, v1, project_of(query.project, "LANGSMITH_PROJECT", "LANGCHAIN_PROJECT"))
        since = query.since or (query.until or datetime.now(UTC)) - LONGEST_RETENTION
        try:
            yield from _pull_v2(api, project, since, query.until)
        except ApiError as error:
            if error.status not in (404, 501):
                raise
            yield from _pull_v1(api, v1, project, since, query.until)


def _project_id(api: Api, v1: str, project: str) -> str:
    if envelope.is_uuid(project):
        return project
    for found in api.get(f"{v1}/sessions", name=project, limit=1).rows("data"):
        return found.required("id")
    raise NotFoundError(f"LangSmith has no project named {project!r}. Check --project and LANGSMITH_WORKSPACE_ID.")


def _pull_v2(api: Api, project: str, since: datetime, until: datetime | None) -> Iterator[Json]:
    asked = {"project_ids": [project], "min_start_time": stamp(since), "max_start_time": stamp(until)}
    cursor = None
    while True:
        page = api.post("/api/v2/runs/query", **asked, selects=SELECTS, page_size=1000, cursor=cursor)
        yield from page.items("items")
        if not (cursor := page.text("next_cursor")):
            return


def _pull_v1(api: Api, v1: str, project: str, since: datetime, until: datetime | None) -> Iterator[Json]:
    """For self-hosted servers that lack the v2 API."""
    select = [name.lower().replace("_ids", "_id") for name in SELECTS if name != "METADATA"]
    asked = {"session": [project], "start_time": stamp(since), "filter": until and f'lt(start_time, "{stamp(until)}")'}
    cursor = None
    while True:
        page = api.post(f"{v1}/runs/query", **asked, select=select, cursor=cursor)
        yield from page.items("runs")
        if not (cursor := page.row("cursors").text("next")):
            return


def _lineage(row: Row) -> list[str]:
    """The ids from the root down to the run. Each part of `dotted_order` is a time, a Z and an id."""
    return [part.partition("Z")[2] for part in (row.text("dotted_order") or "").split(".")]


def _trace(row: Row) -> str:
    known = row.text("trace_id") or _lineage(row)[0]
    return known or (row.required("trace_id") if row.get("parent_run_id") else row.required("id", "run_id"))


def _span(row: Row) -> Span:
    extra = row.row("extra")
    metadata = Row(extra.loose_row("metadata").fields | row.loose_row("metadata", "custom_metadata").fields)
    run_type, error, start = row.text("run_type"), row.text("error"), row.time("start_time")
    kind = run_type and _KINDS.get(run_type.lower(), "CHAIN")
    attributes = envelope.envelope(
        kind,
        input=_unwrapped(row, "inputs", "input"),
        output=_unwrapped(row, "outputs", "output"),
        session=metadata.text(*envelope.CONVERSATION_KEYS) or row.text("thread_id"),
        user=metadata.text("user_id"),
        tags=None if row.get("parent_run_id", "parent_run_ids") else row.items("tags"),
        metadata=metadata.fields,
    )
    if kind == "TOOL":
        attributes |= envelope.tool_fields(row.text("name"), extra.text("tool_call_id"))
    elif kind == "LLM":
        attributes |= _model_fields(row, extra, metadata)
    ancestors = row.items("parent_run_ids") or _lineage(row)[:-1]
    return Span(
        trace_id=envelope.trace_id(_trace(row)),
        span_id=envelope.span_id(row.required("id", "run_id")),
        parent_id=envelope.parent_id(row.text("parent_run_id") or (str(ancestors[-1]) if ancestors else None)),
        name=row.text("name") or "",
        start_ns=start,
        end_ns=row.time("end_time") or start,
        attributes=attributes,
        failed=error is not None,
        status_message=error or "",
    )


def _unwrapped(row: Row, field: str, wrapper: str) -> Json:
    """LangSmith holds only objects, so it wraps any other value."""
    value = structured(row.get(field))
    return value[wrapper] if isinstance(value, dict) and list(value) == [wrapper] else value


def _model_fields(row: Row, extra: Row, metadata: Row) -> dict[str, Json]:
    counted, usage = Row(row.row("token_usage").fields or row.fields), metadata.loose_row("usage_metadata")
    # A queried run says 0 for what it doesn't know.
    return envelope.model_fields(
        metadata.text("ls_model_name"),
        provider=metadata.text("ls_provider"),
        parameters=extra.loose_row("invocation_params").fields,
        input_tokens=counted.number("prompt_tokens") or usage.number("input_tokens"),
        output_tokens=counted.number("completion_tokens") or usage.number("output_tokens"),
        cost=row.number("total_cost") or row.row("costs").number("total_cost") or None,
    )
