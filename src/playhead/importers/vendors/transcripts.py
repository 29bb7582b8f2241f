"""Chat transcripts: a list of messages, bare or in a record."""

from collections.abc import Iterable

from playhead.importers import envelope
from playhead.importers.importer import Importer
from playhead.importers.records import Record
from playhead.importers.row import Row
from playhead.session import jsontext
from playhead.session.jsontext import Json
from playhead.session.span import Span

_MESSAGES = ("messages", "traj", "trajectory", "conversation", "transcript")
_REQUEST = ("tools", "model", "system")
_NEVER_IN_A_MESSAGE = (*_MESSAGES, "span_id", "trace_id", "traceId")  # a custom column may be named `role`
_LANGCHAIN_TYPES = ("system", "human", "ai", "constructor")


def is_message(value: Json) -> bool:
    if not isinstance(value, dict) or not value.keys().isdisjoint(_NEVER_IN_A_MESSAGE):
        return False
    return "role" in value or value.get("type") in _LANGCHAIN_TYPES


def is_conversation(value: Json) -> bool:
    return isinstance(value, list) and bool(value) and is_message(value[0])


class Transcripts(Importer):
    name = "chat-transcripts"
    last_resort = True  # a vendor's row may have a column of messages too

    def recognises(self, row: Row) -> bool:
        return row.has(*_MESSAGES)

    def read(self, row: Row, record: Record) -> Iterable[Span]:
        messages = row.items(*_MESSAGES)
        if not any(map(is_message, messages)):
            raise ValueError("the conversation holds no message with a `role`")
        transcript = {
            "messages": messages,
            "tools": row.items("tools"),
            "model": row.get("model"),
            "system": row.get("system"),
        }
        labels = {
            name: value
            for name, value in (row.fields | row.loose_row("metadata").fields).items()
            if name not in (*_MESSAGES, *_REQUEST, "metadata") and isinstance(value, str | int | float)
        }
        # With no ids of its own, a transcript is known by its content, whatever file it is in.
        content = jsontext.canonical([transcript, labels]).decode()
        attributes = envelope.envelope(None, metadata=labels)
        attributes["playhead.transcript"] = jsontext.dump({key: part for key, part in transcript.items() if part})
        yield Span(
            trace_id=envelope.trace_id(content),
            span_id=envelope.span_id(content),
            name="transcript",
            attributes=attributes,
            resource=envelope.resource(row.text("agent")),
        )
