"""Playhead's own export: whole sessions, which need no dialect."""

from collections.abc import Iterable

import msgspec

from playhead.importers import envelope
from playhead.importers.importer import Importer
from playhead.importers.records import Record
from playhead.importers.row import Row
from playhead.session import jsontext, packing
from playhead.session.span import Span


class Playhead(Importer):
    name = "playhead"

    def recognises(self, row: Row) -> bool:
        return row.has("turns") and row.has("agent") and row.has("id")

    def read(self, row: Row, record: Record) -> Iterable[Span]:
        try:
            session = packing.unpack(row.fields)
        except (msgspec.ValidationError, TypeError, AttributeError) as error:
            raise ValueError(f"not a session as `sessions export` prints it ({error})") from None
        packed = jsontext.dump(packing.pack(session))
        yield Span(
            trace_id=envelope.trace_id(f"session {session.id}"),
            span_id=envelope.span_id(packed),
            name="session",
            start_ns=session.start_ns,
            end_ns=session.end_ns,
            attributes={"playhead.session": packed},
            resource=envelope.resource(session.agent),
        )
