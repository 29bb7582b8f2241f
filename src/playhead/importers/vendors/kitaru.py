"""Kitaru's JSONL: a session on each line."""

from collections.abc import Iterable

from playhead.importers import envelope
from playhead.importers.importer import Importer
from playhead.importers.records import Record
from playhead.importers.row import Row
from playhead.session.jsontext import Json
from playhead.session.span import Span

_KINDS = {"llm_call": "LLM", "tool_call": "TOOL", "subagent_call": "AGENT"}


class Kitaru(Importer):
    name = "kitaru"

    def recognises(self, row: Row) -> bool:
        return row.has("nodes") and row.has("external_id", "inputs")

    def read(self, row: Row, record: Record) -> Iterable[Span]:
        """Nothing is given until all is read, since a session that lacks a call would replay wrongly."""
        session = row.required("external_id")
        nodes = sorted(row.rows("nodes"), key=_index)
        turns = row.loose_row("inputs").rows("turns") if row.loose_row("inputs").has("schema_version") else []
        by_trace = {turn.text("source_trace_id"): turn for turn in turns}
        sources: dict[int | float | None, str | None] = {}
        members: dict[str | None, list[Row]] = {source: [] for source in by_trace} or {None: []}
        for node in nodes:
            source = node.text("trace_id") if node.text("trace_id") in by_trace else None
            sources[_index(node)] = source or sources.get(node.number("parent_index")) or next(iter(members))
            members[sources[_index(node)]].append(node)
        spans: list[Span] = []
        clock = row.time("started_at")
        for number, (source, own) in enumerate(members.items(), 1):
            trace = envelope.trace_id(f"kitaru {session} {source}")
            root = _root(row, by_trace.get(source, row), trace, is_last=number == len(members))
            children = _timed([_span(node, root) for node in own], clock)
            root.start_ns = min((span.start_ns for span in children), default=clock + 1)
            root.end_ns = clock = max((span.end_ns for span in children), default=clock + 1)
            spans += [root, *children]
        return spans


def _index(node: Row) -> int | float:
    node.required("index")
    return node.number("index") or 0


def _root(session: Row, turn: Row, trace: str, is_last: bool) -> Span:
    failed = is_last and session.get("status") == "failed"
    return Span(
        trace_id=trace,
        span_id=envelope.span_id("session"),
        name=session.text("name") or "session",
        attributes=envelope.envelope(
            "CHAIN",
            input=_selected(turn, "inputs", "input_text_selector"),
            output=_selected(turn, "outputs", "output_text_selector"),
            session=session.required("external_id"),
            metadata=session.loose_row("metadata").fields,
        ),
        failed=failed,
        status_message=(failed and session.text("error")) or "",
    )


def _selected(row: Row, payload: str, selector: str) -> Json:
    """The part of a payload that a JSON Pointer names, or all of it."""
    value = row.fields.get(payload)
    try:
        for step in (row.text(selector) or "").split("/")[1:]:
            value = value[int(step) if isinstance(value, list) else step.replace("~1", "/").replace("~0", "~")]  # type: ignore[index]
    except (LookupError, TypeError, ValueError):
        return row.fields.get(payload)
    return value


def _span(node: Row, root: Span) -> Span:
    kind, tokens = _KINDS.get(node.required("node_type"), "CHAIN"), node.row("tokens")
    own = node.loose_row("attributes")
    attributes = envelope.envelope(kind, input=node.fields.get("inputs"), output=node.fields.get("outputs"))
    if kind == "TOOL":
        attributes |= envelope.tool_fields(node.text("tool_name", "name"), own.text("tool_call_id"))
    elif kind == "LLM":
        attributes |= envelope.model_fields(
            node.text("model", "requested_model"),
            provider=node.text("model_provider"),
            parameters=node.row("model_params").fields
            | ({"model": requested} if (requested := node.text("requested_model")) else {}),
            input_tokens=tokens.number("input_tokens"),
            output_tokens=tokens.number("output_tokens"),
            cache_read_tokens=tokens.number("cached_input_tokens"),
            cost=node.number("cost"),
        )
    parent = node.number("parent_index")
    return Span(
        trace_id=root.trace_id,
        span_id=envelope.span_id(f"node {_index(node)}"),
        parent_id=root.span_id if parent is None else envelope.span_id(f"node {parent}"),
        name=node.text("name") or "",
        start_ns=node.time("started_at"),
        end_ns=node.time("ended_at"),
        attributes=own.fields | attributes,
        failed=node.get("status") == "failed",
        status_message=node.text("error") or "",
    )


def _timed(spans: list[Span], clock: int) -> list[Span]:
    """Times are optional, and sessions are ordered by them. A node with none follows the one before it."""
    for span in spans:
        span.start_ns = span.start_ns or clock + 1
        span.end_ns = clock = max(span.end_ns, span.start_ns + 1)
    return spans
