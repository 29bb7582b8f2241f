"""Storing a run as it goes, so that it can resume."""

import time
from typing import TYPE_CHECKING

from playhead.session.errors import PlayheadError
from playhead.session.runs import CaseResult, Run

if TYPE_CHECKING:
    from playhead.store import Store

_INTERVAL = 2.0  # seconds


class Saver:
    """A store that fails costs the run its place in history, and not its verdict."""

    def __init__(self, store: "Store | None", run: Run) -> None:
        self._store = store
        self._run = run
        self._unsaved: dict[str, CaseResult] = {case.id: case for case in run.cases}
        self._due = time.monotonic() + _INTERVAL

    def changed(self, case: CaseResult) -> None:
        self._unsaved[case.id] = case
        if time.monotonic() >= self._due:
            self.save(Run(self._run.header, list(self._unsaved.values())))

    def save(self, run: Run) -> None:
        if self._store:
            try:
                self._store.runs.save(run.header, run.cases)
            except PlayheadError as error:
                self._store = None
                run.header.notes.append(f"This run could not be stored: {error}")
        self._unsaved.clear()
        self._due = time.monotonic() + _INTERVAL
