"""Gives each record to the importer that recognises it, and turns whatever fails into a fault."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from google.protobuf.message import Message

from playhead.importers.importer import Found, Importer, importer_types
from playhead.importers.pages import by_column, is_frame, rows_of
from playhead.importers.records import Fault, Record
from playhead.importers.row import Row
from playhead.importers.scratch import Scratch
from playhead.importers.vendors.otlp import Otlp
from playhead.importers.vendors.transcripts import is_conversation


class Placed(NamedTuple):
    found: Found
    record: Record


class Unknown(Fault):
    """A record of no known format."""


Outcome: TypeAlias = Placed | Fault


class Reader:
    def __init__(self, scratch: Scratch) -> None:
        self.importers = [kind(scratch) for kind in sorted(importer_types(), key=lambda kind: kind.last_resort)]
        self.formats: Counter[str] = Counter()  # how many records of each were seen

    def knows_columns(self, names: list[str]) -> bool:
        return self._importer_of(Row(dict.fromkeys(names))) is not None

    def read(self, record: Record) -> Iterator[Outcome]:
        try:
            yield from self._recognise(record)
        except RecursionError:
            yield record.fault("the record is nested too deeply")

    def finish(self) -> Iterator[Outcome]:
        for importer in self.importers:
            for held in importer.finish():
                yield from [held] if isinstance(held, Fault) else self.read_as(importer, held)

    def read_as(self, importer: Importer, record: Record) -> Iterator[Outcome]:
        self.formats[importer.name] += 1
        try:
            if not isinstance(record.value, dict):
                raise ValueError("not an object")
            for found in importer.read(Row(record.value), record):
                yield from self.read_as(importer, found) if isinstance(found, Record) else [Placed(found, record)]
        except ValueError as error:
            yield record.fault(f"{importer.name}: {error}")

    def _recognise(self, record: Record) -> Iterator[Outcome]:
        value = record.value
        if isinstance(value, Message):
            self.formats[Otlp.name] += 1
            yield Placed(record.value, record)
        elif is_conversation(value):
            yield from self._recognise(record.holding({"messages": value}))
        elif is_frame(value):
            yield from self._each(by_column(value) if self.knows_columns(list(value)) else value.values(), record)
        elif isinstance(value, dict) and (importer := self._importer_of(Row(value))):
            yield from self.read_as(importer, record)
        elif (rows := rows_of(value)) is not None:
            yield from self._each(rows, record)
        else:
            shape = f"its fields are {_some(value)}" if isinstance(value, dict) else "it is not an object"
            yield Unknown(record.file, record.line, record.fault(f"not a record of a known format: {shape}").cause)

    def _each(self, rows: Iterable[object], page: Record) -> Iterator[Outcome]:
        for number, row in enumerate(rows, 1):
            yield from self._recognise(page.holding(row, number))

    def _importer_of(self, row: Row) -> Importer | None:
        return next((importer for importer in self.importers if importer.recognises(row)), None)


def _some(fields: dict[str, object]) -> str:
    return ", ".join(repr(name[:30]) for name in list(fields)[:8]) or "none"
