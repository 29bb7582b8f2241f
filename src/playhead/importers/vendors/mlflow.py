"""MLflow: traces as its client, its CLI, its API and its artifact store write them."""

import base64
import contextlib
import json
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from playhead.importers import envelope
from playhead.importers.api import Api, ApiError, basic, project_of, required_setting, setting
from playhead.importers.importer import PullingImporter, Query
from playhead.importers.records import Record
from playhead.importers.row import Row
from playhead.otlp.json import from_json
from playhead.otlp.signals import TRACES
from playhead.otlp.spans import read_spans
from playhead.session import jsontext
from playhead.session.jsontext import Json
from playhead.session.span import Event, Span

NO_SPANS = (
    "Some MLflow traces came without their spans, and their previews are cut short. "
    "Export them with `mlflow traces search --output json`, or use --from mlflow."
)
_KINDS = {"CHAT_MODEL": "LLM", "LLM": "LLM", "TOOL": "TOOL", "AGENT": "AGENT", "RETRIEVER": "RETRIEVER"}
# MLflow also receives OTLP, and then adds its own guesses beside the attributes that it was sent.
_OTHER_CONVENTIONS = ("gen_ai.", "openinference.", "ai.", "traceloop.", "langfuse.", "logfire.", "mastra.", "gcp.")
_TRACE = "_trace"  # where a span's row carries the facts of its trace


class MLflow(PullingImporter):
    name = "mlflow"

    def recognises(self, row: Row) -> bool:
        if row.has("trace_info", "trace_location", "trace_metadata") or (row.has("info") and row.has("data")):
            return True
        return row.has("attributes") and row.loose_row("attributes").has("mlflow.traceRequestId")

    def read(self, row: Row, record: Record) -> Iterable[Span | Record]:
        if row.has("attributes", _TRACE):
            yield _span(row, row.row(_TRACE))
            return
        if row.loose_row("trace").has("info"):  # a row of the dataframe that search_traces returns
            row = row.row("trace")
        info = row.row("info", "trace_info") if row.has("info", "trace_info") else row
        spans = row.row("data").rows("spans") or row.rows("spans")
        if not spans:
            self.advice.add(NO_SPANS)
        facts = info.loose_row("tags").fields | info.loose_row("trace_metadata", "request_metadata").fields
        for number, span in enumerate(spans, 1):
            yield record.holding(span.fields | {_TRACE: facts}, number)

    def pull(self, query: Query) -> Iterator[Json]:
        token, user = setting("MLFLOW_TRACKING_TOKEN"), setting("MLFLOW_TRACKING_USERNAME")
        login = user and basic(user, setting("MLFLOW_TRACKING_PASSWORD") or "")
        api = Api(
            required_setting("MLFLOW_TRACKING_URI"),
            {
                "Authorization": login or (token and f"Bearer {token}"),
                "X-MLFLOW-WORKSPACE": setting("MLFLOW_WORKSPACE"),
            },
            "--project, MLFLOW_TRACKING_URI and MLFLOW_TRACKING_TOKEN",
        )
        experiment = _experiment_id(api, project_of(query.project, "MLFLOW_EXPERIMENT_ID", "MLFLOW_EXPERIMENT_NAME"))
        ends = ((">=", query.since), ("<", query.until))
        asked = {
            "locations": [{"type": "MLFLOW_EXPERIMENT", "mlflow_experiment": {"experiment_id": experiment}}],
            "filter": " AND ".join(f"timestamp_ms {sign} {int(end.timestamp() * 1000)}" for sign, end in ends if end),
            # Pages are offsets, which new traces would shift if the newest came first.
            "order_by": ["timestamp_ms ASC"],
        }
        cursor = None
        while True:
            page = api.post("/api/3.0/mlflow/traces/search", **asked, max_results=500, page_token=cursor)
            yield from ({"info": info.fields, "spans": _pull_spans(api, info)} for info in page.rows("traces"))
            if not (cursor := page.text("next_page_token")):
                return


def _experiment_id(api: Api, project: str) -> str:
    if project.isdecimal():
        return project
    return (
        api.get("/api/2.0/mlflow/experiments/get-by-name", experiment_name=project)
        .row("experiment")
        .required("experiment_id")
    )


def _pull_spans(api: Api, info: Row) -> list[Json]:
    """The route that MLflow's own UI uses comes first: it reads any store, and alone keeps JSON text as it was sent."""
    trace, tags = info.required("trace_id"), info.loose_row("tags")
    with contextlib.suppress(ApiError):
        return api.get("/ajax-api/3.0/mlflow/get-trace-artifact", request_id=trace).items("spans")
    if tags.get("mlflow.trace.spansLocation") == "TRACKING_STORE":
        found = api.get("/api/3.0/mlflow/traces/batchGet", trace_ids=trace).rows("traces")
        return [span for whole in found for span in whole.items("spans")]
    folder = (tags.text("mlflow.artifactLocation") or "").removeprefix("mlflow-artifacts:").strip("/")
    return api.get(f"/api/2.0/mlflow-artifacts/artifacts/{quote(folder)}/traces.json").items("spans")


def _span(row: Row, trace: Row) -> Span:
    span = _from_otlp(row) if isinstance(row.get("attributes"), list) else _from_dict(row)
    given = Row(span.attributes)
    own = {key: value for key, value in given.fields.items() if not key.startswith("mlflow.")}
    span.resource = envelope.resource(trace.text("service.name"))
    span.attributes = envelope.envelope(
        None, session=trace.text("mlflow.trace.session"), user=trace.text("mlflow.trace.user")
    )
    if not any(key.startswith(_OTHER_CONVENTIONS) for key in own):
        span.attributes |= _envelope(span.name, given)
    span.attributes |= own
    return span


def _from_otlp(row: Row) -> Span:
    request: Json = from_json({"resourceSpans": [{"scopeSpans": [{"spans": [row.fields]}]}]}, TRACES.request)
    (span,) = read_spans(request.resource_spans)
    if (len(span.trace_id), len(span.span_id)) != (32, 16):
        raise ValueError("not an OTLP span with both its ids")
    # MLflow parsed these from text, most likely text that Python wrote.
    for key, value in span.attributes.items():
        if isinstance(value, dict):
            span.attributes[key] = json.dumps(value, ensure_ascii=False)
    return span


def _from_dict(row: Row) -> Span:
    ids, status = row.row("context") if row.has("context") else row, row.loose_row("status")
    start, parent = row.time("start_time_unix_nano", "start_time"), row.text("parent_span_id", "parent_id")
    return Span(
        trace_id=envelope.trace_id(_hex(ids.required("trace_id"))),
        span_id=envelope.span_id(_hex(ids.required("span_id"))),
        parent_id=envelope.parent_id(parent and _hex(parent)),
        name=row.text("name") or "",
        start_ns=start,
        end_ns=row.time("end_time_unix_nano", "end_time") or start,
        attributes={key: _decoded(value) for key, value in row.row("attributes").fields.items()},
        events=[
            Event(event.text("name") or "", event.time("time_unix_nano", "timestamp"), event.row("attributes").fields)
            for event in row.rows("events")
        ],
        failed=(status.text("code") or row.text("status_code") or "").endswith("ERROR"),
        status_message=status.text("message") or row.text("status_message") or "",
    )


def _hex(given: str) -> str:
    return base64.b64decode(given).hex() if given.endswith("=") else given.removeprefix("tr-")


def _decoded(value: Json) -> Json:
    """Every value is JSON in a string. Objects and lists stay text, spaced as the model may have read them."""
    return jsontext.parse_or_text(value) if isinstance(value, str) and not value.startswith(("{", "[")) else value


def _envelope(name: str, given: Row) -> dict[str, Json]:
    kind = _KINDS.get(given.text("mlflow.spanType") or "", "CHAIN")
    fields = given.fields
    attributes = envelope.envelope(kind, input=fields.get("mlflow.spanInputs"), output=fields.get("mlflow.spanOutputs"))
    if kind == "TOOL":
        return attributes | envelope.tool_fields(name, given.text("tool_call_id"))
    if kind != "LLM":
        return attributes
    usage, tools = given.row("mlflow.chat.tokenUsage"), given.items("mlflow.chat.tools")
    return attributes | envelope.model_fields(
        given.text("mlflow.llm.model"),
        provider=given.text("mlflow.llm.provider"),
        parameters=({"tools": tools} if tools else {}) | given.loose_row("invocation_params").fields,
        input_tokens=usage.number("input_tokens"),
        output_tokens=usage.number("output_tokens"),
        cache_read_tokens=usage.number("cache_read_input_tokens"),
        cache_write_tokens=usage.number("cache_creation_input_tokens"),
        cost=given.row("mlflow.llm.cost").number("total_cost"),
    )
