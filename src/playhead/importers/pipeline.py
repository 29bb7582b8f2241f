"""One import: from files or a vendor, through ingest, to a summary of the sessions that it touched."""

import itertools
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from playhead.importers import files
from playhead.importers.batches import Batches
from playhead.importers.importer import PullingImporter, Query
from playhead.importers.reader import Outcome, Reader, Unknown
from playhead.importers.records import Fault, Record
from playhead.importers.scratch import Scratch
from playhead.importers.summary import Summary
from playhead.ingest import Ingest
from playhead.otlp.signals import TRACES, Request, signal_of
from playhead.session.errors import UsageError
from playhead.session.span import Span
from playhead.session.summary import SessionFilter

if TYPE_CHECKING:
    from playhead.store import Store

# A file that starts with this many records that can't be read is not an export.
PATIENCE = 1000
TRACES_PER_QUERY = 500


class Import:
    """Call `read` or `pull` any number of times, then `finish`."""

    def __init__(self, store: "Store", agent: str | None, on_fault: Callable[[Fault], None]) -> None:
        """`agent` names the sessions whose export has no service name."""
        self._store, self._ingest, self._agent, self._on_fault = store, Ingest(store), agent, on_fault
        self._scratch, self._summary = Scratch(), Summary()
        self._reader, self._batches = Reader(self._scratch), Batches(self._send, self.report)

    def read(self, file: files.File, on_read: Callable[[int], None]) -> None:
        seen_before = self._reader.formats.total()
        doubts: list[Fault] = []  # held until it is clear that the file is an export at all
        found = files.read_file(file.name, self._reader.knows_columns, on_read)
        outcomes = (outcome for item in found for outcome in self._outcomes(item))
        for outcome in outcomes:
            if not isinstance(outcome, Fault) or self._reader.formats.total() > seen_before:
                self._take(itertools.chain(doubts, [outcome], outcomes))
                return
            doubts.append(outcome)
            if len(doubts) == PATIENCE:
                break
        if self._reader.formats.total() > seen_before:
            self._take(doubts)
        elif doubts and file.in_folder and (isinstance(doubts[0], Unknown) or not files.is_data(file.name)):
            self._summary.skipped.append(doubts[0].file)
        elif doubts:
            self.report(Fault(doubts[0].file, doubts[0].line, f"{doubts[0].cause}. {self._nothing_known()}"))

    def pull(self, vendor: str, query: Query, on_read: Callable[[int], None]) -> None:
        pullers = {found.name: found for found in self._reader.importers if isinstance(found, PullingImporter)}
        if vendor not in pullers:
            raise UsageError(f"--from takes {', '.join(pullers)}, not {vendor!r}.")
        for number, value in enumerate(pullers[vendor].pull(query), 1):
            self._take(self._reader.read_as(pullers[vendor], Record(value, vendor, item=number)))
            on_read(1)

    def finish(self) -> Summary:
        self._take(self._reader.finish())
        self._batches.flush()
        summary, traces = self._summary, self._scratch.marked("trace")
        while trace_ids := list(itertools.islice(traces, TRACES_PER_QUERY)):
            summary.traces += len(trace_ids)
            for session in self._store.sessions.list(SessionFilter(trace_ids=trace_ids)):
                if self._scratch.mark("session", [session.id]):
                    summary.count(session)
        summary.formats = sorted(self._reader.formats)
        summary.advice = sorted(advice for importer in self._reader.importers for advice in importer.advice)
        self._scratch.close()
        if not (summary.spans or summary.errors or summary.advice):
            summary.advice.append("There was nothing to import. Check the export's project and time range.")
        return summary

    def report(self, fault: Fault) -> None:
        self._summary.note(fault)
        self._on_fault(fault)

    def _outcomes(self, item: Record | Fault) -> Iterable[Outcome]:
        return [item] if isinstance(item, Fault) else self._reader.read(item)

    def _take(self, outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes:
            if isinstance(outcome, Fault):
                self.report(outcome)
                continue
            if self._agent and isinstance(span := outcome.found, Span):
                span.resource = {"service.name": self._agent} | span.resource
            self._batches.add(*outcome)

    def _send(self, request: Request) -> None:
        self._ingest.accept(request)
        if signal_of(request) is TRACES:
            spans = [span for spans in TRACES.item_lists(request) for span in spans]
            self._summary.spans += len(spans)
            self._scratch.mark("trace", map(bytes.hex, {span.trace_id for span in spans}))

    def _nothing_known(self) -> str:
        names = ", ".join(importer.name for importer in self._reader.importers)
        return f"Nothing in this file is an export that Playhead knows ({names})."
