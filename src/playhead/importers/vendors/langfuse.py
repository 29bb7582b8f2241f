"""Langfuse: trace downloads, API objects, table exports and ingestion events."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from playhead.importers import envelope
from playhead.importers.api import Api, ApiError, basic, required_setting, setting, stamp
from playhead.importers.importer import PullingImporter, Query
from playhead.importers.records import Record
from playhead.importers.row import Row
from playhead.session import jsontext
from playhead.session.errors import UsageError
from playhead.session.jsontext import Json
from playhead.session.span import Span

NO_OBSERVATIONS = (
    "Some Langfuse traces came without their observations, which hold the model and tool calls. "
    "Export the Observations table too, or use --from langfuse."
)
NO_PAYLOADS = (
    "Some Langfuse observations have no input or output field, as in the download of a large trace. "
    "Export the Observations table with those columns, or use --from langfuse."
)
FIELDS = "core,basic,io,metadata,model,usage,trace_context"
METADATA_CUT = 200
_EVENT = re.compile(r"([a-z-]+)-(create|update)")
_OWN_METADATA = ("attributes", "resourceAttributes", "scope")
_KINDS = {"GENERATION": "LLM", "SPAN": "CHAIN", "EVENT": "CHAIN"}


class Langfuse(PullingImporter):
    name = "langfuse"

    def recognises(self, row: Row) -> bool:
        if row.has("body"):
            return bool(_EVENT.fullmatch(row.text("type") or "")) or row.get("type") == "sdk-log"
        if row.has("traceId", "trace_id"):
            return row.has("id") and row.has("type") and row.has("startTime", "start_time")
        is_trace = row.has("id") and row.has("timestamp") and row.has("sessionId", "session_id", "userId", "tags")
        return row.has("observations") or (is_trace and not row.has("messages", "span_id"))

    def read(self, row: Row, record: Record) -> Iterable[Span | Record]:
        if row.has("body"):
            self._hold_event(row, record)
            return
        row = _tidy(row)
        if row.has("traceId"):
            self.scratch.mark("langfuse observed", [row.required("traceId")])
            if row.get("type") in ("GENERATION", "TOOL") and not row.has("input", "output"):
                self.advice.add(NO_PAYLOADS)
            yield _observation(row)
            return
        trace = _tidy(row.row("trace")) if row.has("trace") else row
        # The list of traces gives only its observations' ids.
        nested = [item for item in row.items("observations") or trace.items("observations") if isinstance(item, dict)]
        for number, observation in enumerate(nested, 1):
            yield record.holding({"traceId": trace.get("id")} | observation, number)
        if trace.has("id"):
            self.scratch.mark("langfuse trace", [trace.required("id")])
            yield _trace(trace)

    def _hold_event(self, event: Row, record: Record) -> None:
        subject, _, action = event.required("type").rpartition("-")
        if subject in ("score", "sdk"):
            return
        body = _tidy(event.row("body"))
        key = f"{subject == 'trace'} {body.required('id')}"
        if subject == "trace":
            implied = {"timestamp": event.get("timestamp"), "observations": []}
        else:
            implied = {"traceId": None, "startTime": None, "input": None}
            implied["type"] = subject.upper() if action == "create" or subject != "span" else None
        rank = f"{action} {event.time('timestamp'):020}"
        self.scratch.hold(self.name, key, rank, record.holding(implied | body.fields))

    def finish(self) -> Iterator[Record]:
        yield from self.scratch.merged(self.name)
        if not all(self.scratch.is_marked("langfuse observed", key) for key in self.scratch.marked("langfuse trace")):
            self.advice.add(NO_OBSERVATIONS)

    def pull(self, query: Query) -> Iterator[Json]:
        if query.project:
            raise UsageError("Langfuse's keys choose the project, so leave out --project.")
        keys = required_setting("LANGFUSE_PUBLIC_KEY"), required_setting("LANGFUSE_SECRET_KEY")
        api = Api(
            setting("LANGFUSE_BASE_URL", "LANGFUSE_HOST") or "https://cloud.langfuse.com",
            {"Authorization": basic(*keys)},
            "LANGFUSE_BASE_URL, LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY",
        )
        try:
            yield from _pull_observations(api, query)
        except ApiError as error:
            if error.status not in (404, 501):
                raise
            yield from _pull_traces(api, query)


def _pull_observations(api: Api, query: Query) -> Iterator[Json]:
    cursor, limit = None, 1000
    expanded: set[str] = set()
    while True:
        try:
            page = api.get(
                "/api/public/v2/observations",
                fields=FIELDS,
                expandMetadata=",".join(sorted(expanded)) or None,
                fromStartTime=stamp(query.since),
                toStartTime=stamp(query.until),
                limit=limit,
                cursor=cursor,
            )
        except ApiError as error:
            if error.status not in (400, 413, 422) or limit == 1:
                raise
            limit = max(limit // 4, 1)  # the answer may have been over the size limit
            continue
        # Metadata is cut unless asked for by key, and only an answer shows which keys there are.
        metadata = (pair for row in page.rows("data") for pair in row.loose_row("metadata").fields.items())
        if cut := {key for key, value in metadata if len(jsontext.as_text(value)) >= METADATA_CUT} - expanded:
            expanded |= cut
            continue
        yield from page.items("data")
        if not (cursor := page.row("meta").text("cursor")):
            return


def _pull_traces(api: Api, query: Query) -> Iterator[Json]:
    """For self-hosted servers that lack the v2 API."""
    window = {"fromTimestamp": stamp(query.since), "toTimestamp": stamp(query.until), "orderBy": "timestamp.asc"}
    for number in itertools.count(1):
        page = api.get("/api/public/traces", page=number, limit=100, **window)
        for trace in page.rows("data"):
            yield api.get(f"/api/public/traces/{quote(trace.required('id'), safe='')}").fields
        if number >= (page.row("meta").number("totalPages") or 0):
            return


def _tidy(row: Row) -> Row:
    """Python dumps mix in snake_case. Downloads and CSV cells wrap text in JSON once more."""
    fields: dict[str, Json] = {}
    for key, value in row.fields.items():
        if value is not None or _camel(key) not in fields:
            quoted = isinstance(value, str) and value.startswith('"')
            fields[_camel(key)] = jsontext.parse_or_text(value) if quoted else value
    return Row(fields)


@functools.lru_cache(1024)
def _camel(key: str) -> str:
    return re.sub(r"_([a-z])", lambda match: match[1].upper(), key)


def _trace(row: Row) -> Span:
    """A span of its own, because the observations may come in another file or another import."""
    given, time = row.required("id"), row.time("timestamp")
    metadata = row.loose_row("metadata")
    return Span(
        trace_id=envelope.trace_id(given),
        span_id=envelope.span_id(f"trace {given}"),
        name=row.text("name") or "",
        start_ns=time,
        end_ns=time,
        attributes=_envelope(row, None, metadata),
        resource=metadata.under("resourceAttributes"),
    )


def _observation(row: Row) -> Span:
    metadata = row.loose_row("metadata")
    own, kind, start = metadata.under("attributes"), _kind(row, metadata), row.time("startTime")
    attributes = _envelope(row, kind, metadata)
    if kind == "LLM":
        attributes |= _model_fields(row)
    elif kind == "TOOL":
        attributes |= envelope.tool_fields(Row(own).text("gen_ai.tool.name", "ai.toolCall.name") or _tool_name(row))
    return Span(
        trace_id=envelope.trace_id(row.required("traceId")),
        span_id=envelope.span_id(row.required("id")),
        parent_id=envelope.parent_id(row.text("parentObservationId")),
        name=row.text("name") or "",
        start_ns=start,
        end_ns=row.time("endTime") or start,
        attributes=attributes | own,
        failed=row.get("level") == "ERROR",
        status_message=row.text("statusMessage") or "",
        resource=metadata.under("resourceAttributes"),
        scope=Row(metadata.under("scope")).text("name") or "",
    )


def _envelope(row: Row, kind: str | None, metadata: Row) -> dict[str, Json]:
    return envelope.envelope(
        kind,
        input=row.get("input"),
        output=row.get("output"),
        session=row.text("sessionId"),
        user=row.text("userId"),
        tags=row.items("tags", "traceTags"),
        metadata={key: value for key, value in metadata.fields.items() if key.split(".")[0] not in _OWN_METADATA},
    )


def _kind(row: Row, metadata: Row) -> str:
    given = (row.text("type") or "SPAN").upper()
    # Older integrations record a tool as a plain span. LangChain gives only tools a colour.
    if given == "SPAN" and (
        Row(metadata.under("attributes")).has("gen_ai.tool.name", "ai.toolCall.name")
        or row.loose_row("output").has("tool_call_id")
        or (metadata.has("color") and metadata.has("langgraph_node", "inputs"))
    ):
        return "TOOL"
    return _KINDS.get(given, given)


def _tool_name(row: Row) -> str:
    return (row.text("name") or "").removeprefix("running tool: ").removeprefix("execute_tool ")


def _model_fields(row: Row) -> dict[str, Json]:
    details, older = row.row("usageDetails"), row.row("usage")

    def total(*words: str) -> float | None:
        """The details split input and output into parts that don't overlap."""
        parts = [details.number(key) or 0 for key in details.fields if any(word in key for word in words)]
        return sum(parts) if parts else None

    return envelope.model_fields(
        row.text("model", "providedModelName"),
        parameters=row.row("modelParameters").fields,
        input_tokens=total("input") if details.has("input") else older.number("input", "promptTokens"),
        output_tokens=total("output") if details.has("output") else older.number("output", "completionTokens"),
        cache_read_tokens=total("input_cached", "cache_read"),
        cache_write_tokens=total("cache_creation"),
        cost=row.row("costDetails").number("total") or row.number("totalCost", "calculatedTotalCost") or None,
    )
