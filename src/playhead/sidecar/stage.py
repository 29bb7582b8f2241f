"""What the replays of one side of a run share."""

from collections.abc import Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from playhead.experiment.file import Experiment
from playhead.experiment.tools import DEFAULT
from playhead.secrets import Masker
from playhead.session.cases import Case
from playhead.session.errors import PlayheadError, UsageError
from playhead.session.model import Session
from playhead.tape.shelf import Shelf
from playhead.tape.tools import Library
from playhead.upstream import Upstream

if TYPE_CHECKING:
    from playhead.sidecar.take import Take


class Stage:
    """`cases` is the whole cohort, even where only a shard of it is replayed."""

    def __init__(self, experiment: Experiment, cases: Sequence[Case], history: Sequence[Session] = ()) -> None:
        self.experiment = experiment
        self.masker = Masker(experiment.mask)
        self.upstream = Upstream()
        self.takes: set[Take] = set()  # those in progress
        self.error: PlayheadError | None = None  # the replayer raises it
        sessions = [case.session for case in cases]
        members = {session.id for session in sessions}
        others = sorted((past for past in history if past.id not in members), key=lambda past: -past.start_ns)
        mask = self.masker.value
        self.library = Library(
            experiment.tools, mask, Shelf(sessions, mask), Shelf(others, mask), experiment.wire.names
        )
        self.definitions = {
            tool.name: tool for session in sessions for call in session.model_calls for tool in call.request.tools or ()
        }
        self.known_tools = {entry.call.tool for entry in self.library.cohort.entries} | self.definitions.keys()
        self.known_tools |= experiment.wire.routed_tools
        self._unmatched = [name for name, rule in experiment.tools.items() if name != DEFAULT and not rule.optional]

    def agent_environment(self, url: str) -> dict[str, str]:
        """The variables that point an agent at the wires of the sidecar at `url`."""
        return self.experiment.wire.environment(url)

    def abort(self, error: PlayheadError) -> None:
        """End the whole run, because going on could be unsafe."""
        self.error = self.error or error
        for take in self.takes:
            take.stop("unjudged", str(self.error))

    def check_tool_names(self) -> None:
        """A misspelt name would leave the real tool under `default`. Call this once the agent has offered its tools."""
        known = self.known_tools
        self._unmatched = [
            name for name in self._unmatched if name not in known and not any(fnmatchcase(tool, name) for tool in known)
        ]
        if self._unmatched:
            name = self._unmatched[0]
            close = get_close_matches(name, known, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else f"Known tools: {', '.join(sorted(known)) or 'none'}."
            self.abort(
                UsageError(
                    f"`tools` names {name!r}, which neither the cohort nor the agent knows. {hint} "
                    "If the agent offers it only later, add `optional: true` to its rule."
                )
            )

    async def aclose(self) -> None:
        await self.upstream.close()
