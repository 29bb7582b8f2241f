"""What an import must remember until its end, in a temporary database so that memory stays flat."""

import itertools
import sqlite3
from collections.abc import Iterable, Iterator

import msgspec

from playhead.importers.records import Record
from playhead.session.jsontext import Json


class Scratch:
    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript("""
            pragma journal_mode = off;
            create table parts (owner text, key text, rank text, record blob);
            create index in_order on parts (owner, key, rank);
            create table marks (label text, key text, primary key (label, key)) without rowid;
        """)

    def close(self) -> None:
        self._database.close()

    def hold(self, owner: str, key: str, rank: str, record: Record) -> None:
        """Keep one part of a record whose other parts may be anywhere in the import."""
        part = (owner, key, rank, msgspec.json.encode(record))
        self._database.execute("insert into parts values (?, ?, ?, ?)", part)

    def merged(self, owner: str) -> Iterator[Record]:
        """Each key's parts as one record, in which a higher rank wins. They are then forgotten."""
        rows = self._database.execute(
            "select key, record from parts where owner = ? order by key, rank, rowid", [owner]
        )
        for _, parts in itertools.groupby(rows, lambda row: row[0]):
            whole, *later = (msgspec.json.decode(record, type=Record) for _, record in parts)
            for part in later:
                whole.value = _overlay(whole.value, part.value)
            yield whole
        self._database.execute("delete from parts where owner = ?", [owner])

    def mark(self, label: str, keys: Iterable[str]) -> int:
        """How many of the keys are new."""
        marks = ((label, key) for key in keys)
        return self._database.executemany("insert or ignore into marks values (?, ?)", marks).rowcount

    def is_marked(self, label: str, key: str) -> bool:
        return bool(self._database.execute("select 1 from marks where label = ? and key = ?", [label, key]).fetchone())

    def marked(self, label: str) -> Iterator[str]:
        return (key for (key,) in self._database.execute("select key from marks where label = ?", [label]))


def _overlay(earlier: dict[str, Json], later: dict[str, Json]) -> dict[str, Json]:
    """Metadata accumulates. Any other field, a payload above all, is replaced whole."""
    merged = earlier | {key: value for key, value in later.items() if value is not None}
    for key in ("extra", "metadata", "metrics"):
        if isinstance(earlier.get(key), dict) and isinstance(later.get(key), dict):
            merged[key] = _overlay(earlier[key], later[key])
    return merged
