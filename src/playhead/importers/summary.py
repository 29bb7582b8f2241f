"""What an import did."""

from msgspec import Struct

from playhead.importers.records import Fault
from playhead.session.summary import SessionSummary

MOST_ERRORS = 1000


class Summary(Struct):
    formats: list[str] = []
    spans: int = 0
    traces: int = 0
    sessions: int = 0
    replayable: int = 0
    not_replayable: dict[str, int] = {}  # sessions by the code of each problem that they have
    advice: list[str] = []
    skipped: list[str] = []  # files in a folder that are not exports
    error_count: int = 0
    errors: list[Fault] = []  # the first of them

    def count(self, session: SessionSummary) -> None:
        self.sessions += 1
        self.replayable += session.replayable
        for code in () if session.replayable else dict.fromkeys(session.problems):
            self.not_replayable[code] = self.not_replayable.get(code, 0) + 1

    def note(self, fault: Fault) -> None:
        self.error_count += 1
        if len(self.errors) < MOST_ERRORS:
            self.errors.append(fault)
