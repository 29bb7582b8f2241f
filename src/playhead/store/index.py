"""The rows that make a session findable: all derived from its bundle, and written and removed with it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, delete, insert, select

from playhead.session.summary import SessionFilter, SessionSummary
from playhead.store import search
from playhead.store.codec import compress, decompress, encode
from playhead.store.schema import facts, sessions, summaries, tags, traces

LONGEST_VALUE = 500  # characters; a PostgreSQL index entry holds about 2,700 bytes
_LATEST_NS = 2**63 - 1

_summary_decoder = msgspec.json.Decoder(SessionSummary)


class Entry(NamedTuple):
    number: int
    received_ns: int
    summary: SessionSummary
    words: str


def add_entries(connection: Connection, entries: Sequence[Entry]) -> None:
    if not entries:
        return
    edits = tag_edits(connection, [entry.summary.id for entry in entries])
    for entry in entries:
        entry.summary.tags = edited_tags(entry.summary.tags, edits.get(entry.summary.id, {}))
    connection.execute(insert(sessions), [_session_row(entry) for entry in entries])
    connection.execute(insert(summaries), [_summary_row(entry) for entry in entries])
    if rows := [row for entry in entries for row in _fact_rows(entry)]:
        connection.execute(insert(facts), rows)
    search.add_words(connection, {entry.number: entry.words for entry in entries})


def remove_entries(connection: Connection, numbers: Sequence[int]) -> list[Entry]:
    if not numbers:
        return []
    found = select(summaries, sessions.c.received_ns).join(sessions, sessions.c.number == summaries.c.number)
    entries = [
        Entry(row.number, row.received_ns, read_summary(row.summary), decompress(row.words).decode())
        for row in connection.execute(found.where(summaries.c.number.in_(numbers)))
    ]
    if entries:
        search.remove_words(connection, {entry.number: entry.words for entry in entries})
        for table in (sessions, summaries, facts):
            connection.execute(delete(table).where(table.c.number.in_(numbers)))
    return entries


def read_summary(data: bytes) -> SessionSummary:
    return _summary_decoder.decode(data)


def tag_edits(connection: Connection, ids: Sequence[str]) -> dict[str, dict[str, bool]]:
    edits: dict[str, dict[str, bool]] = {}
    for row in connection.execute(select(tags).where(tags.c.session_id.in_(ids)).order_by(tags.c.tag)):
        edits.setdefault(row.session_id, {})[row.tag] = row.present
    return edits


def edited_tags(recorded: Iterable[str], edits: Mapping[str, bool]) -> list[str]:
    return [tag for tag, present in {**dict.fromkeys(recorded, True), **edits}.items() if present]


def conditions(connection: Connection, where: SessionFilter | None) -> list[ColumnElement[bool]]:
    """A filter as conditions on `sessions`."""
    if where is None:
        return []
    found: list[ColumnElement[bool]] = []
    if where.ids:
        found.append(sessions.c.id.in_(where.ids))
    if where.trace_ids:
        held = traces.c.trace_id.in_([bytes.fromhex(each) for each in where.trace_ids])
        found.append(sessions.c.id.in_(select(traces.c.key).where(held)))
    if where.since_ns is not None:
        found.append(sessions.c.start_ns >= in_range(where.since_ns))
    if where.until_ns is not None:
        found.append(sessions.c.start_ns < in_range(where.until_ns))
    if where.status is not None:
        found.append(sessions.c.status == where.status)
    if where.replayable is not None:
        found.append(sessions.c.replayable == where.replayable)
    if where.text:
        found.append(search.mentions(connection, where.text))
    wanted = {
        "agent": where.agent,
        "tool": where.tool,
        "model": where.model,
        "tag": where.tag,
        "symptom": where.symptom,
    }
    return found + [has_fact(kind, value) for kind, value in wanted.items() if value is not None]


def has_fact(kind: str, value: str) -> ColumnElement[bool]:
    holders = select(facts.c.number).where(facts.c.kind == kind, facts.c.value == value[:LONGEST_VALUE])
    return sessions.c.number.in_(holders)


def in_range(nanoseconds: int) -> int:
    """OTLP's times are unsigned, and the databases' integers are not."""
    return max(0, min(nanoseconds, _LATEST_NS))


def _session_row(entry: Entry) -> dict[str, object]:
    summary = entry.summary
    tokens = [count for count in (summary.usage.input_tokens, summary.usage.output_tokens) if count is not None]
    return {
        "number": entry.number,
        "id": summary.id,
        "status": summary.status,
        "replayable": summary.replayable,
        "start_ns": in_range(summary.start_ns),
        "duration_ns": in_range(summary.end_ns - summary.start_ns),
        "received_ns": entry.received_ns,
        "cost": summary.cost,
        "tokens": float(in_range(sum(tokens))) if tokens else None,
    }


def _summary_row(entry: Entry) -> dict[str, object]:
    return {"number": entry.number, "summary": encode(entry.summary), "words": compress(entry.words.encode())}


def _fact_rows(entry: Entry) -> list[dict[str, object]]:
    summary = entry.summary
    by_kind = {
        "agent": [summary.agent, *summary.agents],
        "tool": summary.tools,
        "model": summary.models,
        "tag": summary.tags,
        "symptom": summary.symptoms,
        "conversation": [summary.conversation_id] if summary.conversation_id else [],
    }
    distinct = {(kind, value[:LONGEST_VALUE]) for kind, values in by_kind.items() for value in values}
    return [{"kind": kind, "value": value, "number": entry.number} for kind, value in distinct]
