"""One round of assembly. The slow part needs no lock: `write` is safe as long as `is_current` holds under the lock."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection, delete, func, insert, select, update

from playhead.assemble import VERSION, searchable_text, summarise
from playhead.store import derive, index
from playhead.store.database import chunks
from playhead.store.moves import record_moves
from playhead.store.records import Trace, Traces, as_spans, pack_traces, unpack_traces, without_duplicates
from playhead.store.schema import bundles, counters, fragments, traces
from playhead.store.search import words_of

MOST_LOADED_BYTES = 32 * 2**20
# A bundle rests about a hundred times as long as it took to assemble, so a growing session is not redone for each span.
_REST_NS_PER_BYTE = 1000
_REST_NS_PER_RECORD = 10**7
_LONGEST_REST_NS = 600 * 10**9


@dataclass
class _Bundle:
    number: int | None = None  # None until it is first stored
    received_ns: int = 0
    traces: Traces = field(default_factory=dict)


@dataclass
class _Arrival:
    ids: list[int] = field(default_factory=list)
    received_ns: int = 0
    records: Trace = field(default_factory=list)


class Merge:
    """With `patient`, a trace whose bundle is resting is put off. So is any whose bundle would not fit in memory."""

    def __init__(self, connection: Connection, trace_ids: Sequence[bytes], patient: bool) -> None:
        self._connection = connection
        self._trace_ids = trace_ids
        self._patient = patient
        self._homes = self._read_homes()
        self._bundles: dict[str, _Bundle] = {}
        self._resting: dict[str, int] = {}
        self._put_off: dict[bytes, int] = {}
        self._placed: dict[bytes, str] = {}
        self._read: dict[bytes, derive.ReadTrace] = {}
        self._used: list[int] = []  # fragments
        self._place()
        self._touched = {key for trace, new in self._placed.items() for key in (self._homes.get(trace), new) if key}
        self._rows = [self._pack(key) for key in self._touched if self._bundles[key].traces]
        self._entries = {key: self._entry(key) for key in set(self._touched) if self._is_session(key)}

    def is_current(self) -> bool:
        """Whether nobody else has assembled or erased any of this since it was read."""
        numbers = select(bundles.c.key, bundles.c.number).where(bundles.c.key.in_(self._touched))
        now = dict(self._connection.execute(numbers).all())
        count = select(func.count()).select_from(fragments)
        left = sum(self._connection.scalar(count.where(fragments.c.id.in_(ids))) or 0 for ids in chunks(self._used))
        return (
            all(now.get(key) == self._bundles[key].number for key in self._touched)
            and left == len(self._used)
            and self._read_homes() == self._homes
        )

    def write(self) -> None:
        connection = self._connection
        for ids in chunks(self._used):
            connection.execute(delete(fragments).where(fragments.c.id.in_(ids)))
        for trace_id, due_ns in self._put_off.items():
            connection.execute(update(fragments).where(fragments.c.trace_id == trace_id).values(due_ns=due_ns))
        if not self._placed:
            return
        if replaced := [number for key in self._touched if (number := self._bundles[key].number)]:
            index.remove_entries(connection, replaced)
            connection.execute(delete(bundles).where(bundles.c.number.in_(replaced)))
        self._write_homes()
        count = update(counters).where(counters.c.name == "bundles").values(value=counters.c.value + len(self._rows))
        last = connection.execute(count.returning(counters.c.value)).scalar_one()
        numbered = list(enumerate(self._rows, last - len(self._rows) + 1))
        connection.execute(insert(bundles), [row | {"number": number} for number, row in numbered])
        entries = ((number, self._entries.get(str(row["key"]))) for number, row in numbered)
        index.add_entries(connection, [entry._replace(number=number) for number, entry in entries if entry])

    def _place(self) -> None:
        self._load(key for trace_id in self._trace_ids if (key := self._homes.get(trace_id)))
        ready = [trace_id for trace_id in self._trace_ids if self._is_ready(trace_id, self._homes.get(trace_id))]
        arrivals = self._read_arrivals(ready)
        merged: dict[bytes, tuple[str, Trace]] = {}
        for trace_id in ready:
            home = self._homes.get(trace_id)
            stored = self._bundles[home].traces.get(trace_id, []) if home else []
            if home is None and trace_id in self._homes:
                self._used += arrivals[trace_id].ids  # late spans of an erased trace
            elif records := without_duplicates(stored + arrivals[trace_id].records):
                self._read[trace_id] = derive.ReadTrace(as_spans(records))
                merged[trace_id] = derive.key_of(trace_id, self._read[trace_id]), records
        self._load(key for key, _ in merged.values())
        for trace_id, (key, records) in merged.items():
            if self._is_ready(trace_id, key):
                self._move(trace_id, key, records, arrivals[trace_id])

    def _move(self, trace_id: bytes, key: str, records: Trace, arrival: _Arrival) -> None:
        bundle = self._bundles[key]
        if home := self._homes.get(trace_id):
            self._bundles[home].traces.pop(trace_id, None)
            bundle.received_ns = max(bundle.received_ns, self._bundles[home].received_ns)
        bundle.traces[trace_id] = records
        bundle.received_ns = max(bundle.received_ns, arrival.received_ns)
        self._placed[trace_id] = key
        self._used += arrival.ids

    def _is_ready(self, trace_id: bytes, key: str | None) -> bool:
        if key in self._resting:
            self._put_off[trace_id] = self._resting[key]
        return key is None or key in self._bundles

    def _load(self, keys: Iterable[str]) -> None:
        """The first is always loaded, so that every round gets somewhere."""
        wanted = [key for key in dict.fromkeys(keys) if key not in self._bundles]
        if not wanted:
            return
        heads = select(bundles.c.key, bundles.c.size, bundles.c.rests_until_ns).where(bundles.c.key.in_(wanted))
        stored = {row.key: row for row in self._connection.execute(heads)}
        room = MOST_LOADED_BYTES
        for key in wanted:
            if key in stored and self._patient and stored[key].rests_until_ns > time.time_ns():
                self._resting[key] = stored[key].rests_until_ns
            elif key not in stored or room > 0:
                self._bundles[key] = _Bundle()
                room -= stored[key].size if key in stored else 0
        if loading := [key for key in stored if key in self._bundles]:
            for row in self._connection.execute(select(bundles).where(bundles.c.key.in_(loading))):
                self._bundles[row.key] = _Bundle(row.number, row.received_ns, unpack_traces(row.data))

    def _read_homes(self) -> dict[bytes, str | None]:
        found = select(traces.c.trace_id, traces.c.key).where(traces.c.trace_id.in_(self._trace_ids))
        return dict(self._connection.execute(found).all())

    def _read_arrivals(self, trace_ids: Sequence[bytes]) -> dict[bytes, _Arrival]:
        arrivals: dict[bytes, _Arrival] = defaultdict(_Arrival)
        found = select(*fragments.c["id", "trace_id", "received_ns", "data"]).where(fragments.c.trace_id.in_(trace_ids))
        for fragment_id, trace_id, received_ns, data in self._connection.execute(found):
            arrival = arrivals[trace_id]
            arrival.ids.append(fragment_id)
            arrival.received_ns = max(arrival.received_ns, received_ns)
            arrival.records += unpack_traces(data)[trace_id]
        return arrivals

    def _pack(self, key: str) -> dict[str, object]:
        bundle = self._bundles[key]
        # In order of time, so that each model request lies near the one that it repeats.
        bundle.traces = dict(sorted(bundle.traces.items(), key=lambda item: item[1][0].time_ns))
        data, size = pack_traces(bundle.traces)
        rest_ns = size * _REST_NS_PER_BYTE + sum(map(len, bundle.traces.values())) * _REST_NS_PER_RECORD
        until_ns = time.time_ns() + min(rest_ns, _LONGEST_REST_NS)
        return {"key": key, "received_ns": bundle.received_ns, "rests_until_ns": until_ns, "size": size, "data": data}

    def _is_session(self, key: str) -> bool:
        return derive.is_session(key) and bool(self._bundles[key].traces)

    def _entry(self, key: str) -> index.Entry:
        bundle = self._bundles[key]
        each = bundle.traces.items()
        read = [self._read.get(trace_id) or derive.ReadTrace(as_spans(trace)) for trace_id, trace in each]
        session = derive.session_of(key, read)
        return index.Entry(0, bundle.received_ns, summarise(session), words_of(searchable_text(session)))

    def _write_homes(self) -> None:
        if known := [trace_id for trace_id in self._placed if trace_id in self._homes]:
            self._connection.execute(delete(traces).where(traces.c.trace_id.in_(known)))
        rows = [{"trace_id": trace_id, "key": key, "dialects": VERSION} for trace_id, key in self._placed.items()]
        self._connection.execute(insert(traces), rows)
        pairs = ((self._homes[trace_id] or "", self._placed[trace_id]) for trace_id in known)
        moved = {(old, new) for old, new in pairs if old != new and derive.is_session(old) and derive.is_session(new)}
        record_moves(self._connection, moved, emptied={old for old, _ in moved if not self._bundles[old].traces})
