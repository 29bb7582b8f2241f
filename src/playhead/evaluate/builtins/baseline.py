"""Whether a session did what the baseline did."""

from collections import Counter, deque
from collections.abc import Iterator
from itertools import zip_longest

from playhead.evaluate.builtins import Builtin
from playhead.evaluate.builtins.common import mismatches, verdict
from playhead.evaluate.contract import Result
from playhead.session.jsontext import canonical
from playhead.session.model import ModelCall, Session, Turn


def _paired_turns(session: Session, baseline: Session) -> Iterator[tuple[int, tuple[Turn, Turn]]]:
    return enumerate(zip_longest(session.turns, baseline.turns, fillvalue=Turn()), 1)


class SameOutput(Builtin):
    def __call__(self, session: Session, baseline: Session) -> Result:
        return verdict(
            f"turn {number}: {fault}"
            for number, (ours, theirs) in _paired_turns(session, baseline)
            for fault in mismatches(theirs.output, ours.output)
        )


class SameTrajectory(Builtin):
    """Calls that a model asked for together may come in any order."""

    arguments: bool = True

    def __call__(self, session: Session, baseline: Session) -> Result:
        faults = ((number, self._divergence(*turns)) for number, turns in _paired_turns(session, baseline))
        return verdict(f"turn {number}: {fault}" for number, fault in faults if fault)

    def _divergence(self, turn: Turn, baseline: Turn) -> str | None:
        ours, theirs = self._batches(turn), self._batches(baseline)
        while ours and theirs and (shared := ours[0] & theirs[0]):
            for batches in (ours, theirs):
                batches[0] -= shared
                if not batches[0]:
                    batches.popleft()
        if not (ours or theirs):
            return None
        called, expected = (next(iter(batches[0]))[:200] if batches else "nothing more" for batches in (ours, theirs))
        return f"called {called} where the baseline called {expected}"

    def _batches(self, turn: Turn) -> deque[Counter[str]]:
        batches: list[Counter[str]] = []
        together = False
        for step in turn.steps:
            if isinstance(step, ModelCall):
                batches.append(Counter())
                together = True
                continue
            together = together and step.requested
            if not together:
                batches.append(Counter())
            batches[-1][step.tool + (canonical(step.arguments).decode() if self.arguments else "")] += 1
        return deque(batch for batch in batches if batch)
