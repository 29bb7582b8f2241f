"""Evaluators of a whole run. Every case is in the denominator."""

import math
from collections import Counter
from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from playhead.evaluate.builtins import Builtin
from playhead.evaluate.builtins.common import Pointer, output_json
from playhead.evaluate.builtins.resources import measure
from playhead.evaluate.contract import Abstain, Result, ScoredCase, Settings
from playhead.session.differences import at_pointer
from playhead.session.jsontext import as_text


class Summary(Builtin):
    settings: ClassVar[Settings] = {"summary": True}


class PassRate(Summary):
    """The share of cases that pass the named check, or all their checks."""

    check: str | None = None

    def __call__(self, cases: list[ScoredCase]) -> Result:
        verdicts = [self._verdicts(case) for case in cases]
        if not any(verdict is not None for each in verdicts for verdict in each):
            raise Abstain(f"no case has a verdict from {self.check or 'any check'}")
        passes = sum(
            case.status == "completed" and bool(each) and all(each) for case, each in zip(cases, verdicts, strict=True)
        )
        return Result(passes / len(cases), explanation=f"{passes} of {len(cases)}", better="higher")

    def _verdicts(self, case: ScoredCase) -> list[bool | None]:
        named = (score for score in case.scores if not self.check or f"{score.name}.".startswith(f"{self.check}."))
        return [score.passed for score in named if score.error or score.passed is not None]


class Classification(Summary):
    """Answers against references, as labels. Precision, recall and F1 are means over the references' labels."""

    output: Pointer = ""
    reference: Pointer = ""

    def __call__(self, cases: list[ScoredCase]) -> dict[str, Result]:
        pairs = [(self._expected(case), self._answered(case)) for case in cases]
        expected, answered = Counter(label for label, _ in pairs), Counter(label for _, label in pairs)
        right = Counter(label for label, answer in pairs if label == answer)
        by_label = {
            "precision": [right[label] / max(answered[label], 1) for label in expected],
            "recall": [right[label] / expected[label] for label in expected],
            "f1": [2 * right[label] / (expected[label] + answered[label]) for label in expected],
        }
        figures = {name: math.fsum(values) / len(values) for name, values in by_label.items()}
        figures = {"accuracy": right.total() / len(pairs), **figures}
        return {name: Result(value, better="higher") for name, value in figures.items()}

    def _expected(self, case: ScoredCase) -> str:
        try:
            label = at_pointer(case.reference, self.reference)
        except LookupError:
            label = None
        if label is None:
            raise Abstain(f"case {case.id} has no reference{self.reference}")
        return as_text(label).strip()

    def _answered(self, case: ScoredCase) -> str | None:
        if case.status != "completed":
            return None
        try:
            output = case.session.output
            return as_text(at_pointer(output_json(output), self.output) if self.output else output).strip()
        except (ValueError, LookupError):
            return None


class Percentile(Summary):
    """By nearest rank. It only describes, unless the experiment gives it a `max` or a direction."""

    of: Literal["seconds", "cost", "tokens", "model_calls", "tool_calls"]
    p: Annotated[float, Meta(gt=0, le=100)] = 95

    def __call__(self, cases: list[ScoredCase]) -> Result:
        measured = sorted(measure(case.session, self.of) for case in cases)
        if unknown := sum(not complete for _, complete in measured):
            raise Abstain(f"{unknown} of {len(cases)} cases don't record their {self.of}")
        return Result(measured[math.ceil(self.p * len(cases) / 100) - 1][0], noisy=self.of == "seconds")
