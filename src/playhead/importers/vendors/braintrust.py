"""Braintrust: query and fetch results, spans copied from the UI, and table downloads."""

import itertools
from collections.abc import Iterable, Iterator

from playhead.importers import envelope
from playhead.importers.api import Api, project_of, required_setting, setting, stamp
from playhead.importers.importer import PullingImporter, Query
from playhead.importers.records import Record
from playhead.importers.row import Row, structured
from playhead.session import jsontext
from playhead.session.errors import NotFoundError
from playhead.session.jsontext import Json
from playhead.session.span import Span

NO_HIERARCHY = (
    "Some Braintrust rows have no span ids, so their model and tool calls can't be tied to them. "
    "Export the spans with `bt sql`, or use --from braintrust."
)
# Braintrust keeps a request's parameters in the metadata, among the user's own keys.
PARAMETERS = (
    *("model", "tools", "tool_choice", "parallel_tool_calls", "temperature", "top_p", "top_k", "seed", "stop"),
    *("max_tokens", "max_completion_tokens", "max_output_tokens", "frequency_penalty", "presence_penalty"),
    *("response_format", "reasoning", "reasoning_effort", "thinking", "stop_sequences", "instructions", "system"),
)
_KINDS = {"llm": "LLM", "tool": "TOOL"}
_SETTLED = "_playhead_settled"


class Braintrust(PullingImporter):
    name = "braintrust"

    def recognises(self, row: Row) -> bool:
        if row.has("root_span_id", "span_attributes", "span_parents", "_xact_id"):
            return True
        is_table_row = row.has("input") and row.has("output") and row.has("created", "expected", "metrics", "scores")
        return is_table_row and not row.has("timestamp", "traceId", "trace_id", "observations")

    def read(self, row: Row, record: Record) -> Iterable[Span]:
        if row.has(_SETTLED):
            yield _span(row)
            return
        if not row.get("span_id"):
            self.advice.add(NO_HIERARCHY)
        # A row can come again in an older or a newer version, and graders are known by their ancestors.
        own = row.text("span_id", "id") or jsontext.dump(row.fields)
        ids = {"span_id": envelope.span_id(own), "root_span_id": envelope.trace_id(row.text("root_span_id") or own)}
        ids["parent"] = envelope.parent_id(next(map(str, row.items("span_parents")), None)) or ""
        key, rank = f"{ids['root_span_id']} {ids['span_id']}", (row.text("_xact_id") or "").zfill(24)
        self.scratch.hold(self.name, key, rank, record.holding(row.fields | ids | {_SETTLED: True}))

    def finish(self) -> Iterator[Record]:
        for _, trace in itertools.groupby(self.scratch.merged(self.name), lambda held: held.value["root_span_id"]):
            yield from _with_tools_marked(_without_graders(list(trace)))

    def pull(self, query: Query) -> Iterator[Json]:
        api = Api(
            setting("BRAINTRUST_API_URL") or "https://api.braintrust.dev",
            {"Authorization": f"Bearer {required_setting('BRAINTRUST_API_KEY')}"},
            "BRAINTRUST_API_URL and BRAINTRUST_API_KEY",
        )
        project = _project_id(api, project_of(query.project, "BRAINTRUST_PROJECT_ID", "BRAINTRUST_PROJECT"))
        bounds = [f"created {sign} '{stamp(end)}'" for sign, end in ((">=", query.since), ("<", query.until)) if end]
        clauses = ["select: *", f"from: project_logs({_quoted(project)}) spans"]
        clauses += [f"filter: {' and '.join(bounds)}"] if bounds else []
        clauses += ["sort: _pagination_key asc", "limit: 1000"]
        after: list[str] = []
        while True:
            page = api.post("/btql", query=" | ".join(clauses + after), fmt="json")
            yield from page.items("data")
            cursor = api.last_headers.get("x-bt-cursor") or page.text("cursor")
            if not cursor or not page.items("data"):
                return
            after = [f"cursor: {_quoted(cursor)}"]


def _quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _project_id(api: Api, project: str) -> str:
    if envelope.is_uuid(project):
        return project
    for found in api.get("/v1/project", project_name=project).rows("objects"):
        return found.required("id")
    raise NotFoundError(f"Braintrust has no project named {project!r}. Check --project.")


def _without_graders(trace: list[Record]) -> list[Record]:
    """A grader's own model calls are not the agent's."""
    children: dict[str, list[str]] = {}
    graders = []
    for record in trace:
        children.setdefault(record.value["parent"], []).append(record.value["span_id"])
        described = Row(record.value).loose_row("span_attributes")
        if described.get("type") == "score" or described.get("purpose") == "scorer":
            graders.append(record.value["span_id"])
    for grader in graders:
        graders += children.pop(grader, [])
    left_out = set(graders)
    return [record for record in trace if record.value["span_id"] not in left_out]


def _with_tools_marked(trace: list[Record]) -> list[Record]:
    """Any traced function has the type `function`. It is a tool where a model's reply names it."""
    rows = [Row(record.value) for record in trace]
    replies = "".join(jsontext.dump(structured(row.get("output"))) for row in rows if _type(row) == "llm")
    for row in rows:
        if _type(row) in ("function", None) and f'"name":{jsontext.dump(_name(row))}' in replies:
            row.fields["span_type"] = "tool"
    return trace


def _type(row: Row) -> str | None:
    return row.text("span_type") or Row(row.under("span_attributes")).text("type")


def _name(row: Row) -> str:
    return Row(row.under("span_attributes")).text("name") or row.text("name") or ""


def _span(row: Row) -> Span:
    metrics, metadata = Row(row.under("metrics")), Row(row.under("metadata"))
    kind, name, error = _KINDS.get(_type(row) or "", "CHAIN"), _name(row), row.text("error")
    start = metrics.time("start", unit=10**9) or row.time("created")
    attributes = envelope.envelope(
        kind,
        input=row.fields.get("input"),
        output=row.fields.get("output"),
        session=metadata.text("session_id", *envelope.CONVERSATION_KEYS),
        user=metadata.text("user_id"),
        tags=tags if isinstance(tags := structured(row.get("tags")), list) else None,
        metadata=None if kind == "LLM" else metadata.fields,
    )
    if kind == "TOOL":
        attributes |= envelope.tool_fields(name, metadata.text("tool_call_id", "toolCallId", "gen_ai.tool.call.id"))
    elif kind == "LLM":
        attributes |= _model_fields(metadata, metrics)
    return Span(
        trace_id=row.required("root_span_id"),
        span_id=row.required("span_id"),
        parent_id=row.text("parent"),
        name=name,
        start_ns=start,
        end_ns=metrics.time("end", unit=10**9) or start,
        attributes=attributes,
        failed=error is not None,
        status_message=error or "",
    )


def _model_fields(metadata: Row, metrics: Row) -> dict[str, Json]:
    given = metadata.loose_row("params", "invocation_params").fields | metadata.fields
    return envelope.model_fields(
        metadata.text("model"),
        provider=metadata.text("provider"),
        parameters={name: given[name] for name in PARAMETERS if given.get(name) is not None},
        input_tokens=metrics.number("prompt_tokens"),
        output_tokens=metrics.number("completion_tokens"),
        cache_read_tokens=metrics.number("prompt_cached_tokens"),
        cache_write_tokens=metrics.number("prompt_cache_creation_tokens"),
        cost=metrics.number("estimated_cost"),
    )
