"""How often an evaluator agrees with reviewers."""

from collections import Counter
from typing import TYPE_CHECKING

from msgspec import Struct

from playhead.evaluate import Panel
from playhead.gate.tasks import for_each
from playhead.review.labels import labelled_cases
from playhead.session.cases import Case
from playhead.session.errors import UsageError
from playhead.session.reviews import Question
from playhead.session.scores import Score

if TYPE_CHECKING:
    from playhead.store import Store

UNJUDGED = "(unjudged)"
_YES = ("yes", "pass", "true", "good", "correct")


class Disagreement(Struct):
    session: str
    label: str
    evaluator: str
    explanation: str | None


class Calibration(Struct):
    check: str
    question: str
    sessions: int
    agreement: float
    kappa: float | None  # Cohen's; None where both sides always gave one and the same answer
    confusion: dict[str, dict[str, int]]  # by the label, and then by what the evaluator said
    disagreements: list[Disagreement]


async def calibrate(
    panel: Panel, store: "Store", name: str, question_name: str | None, passing: list[str], with_models: bool = False
) -> list[Calibration]:
    """One for each check. Evaluators are not shown the labels. `passing` are the choices that mean "pass"."""
    question = _question(store, name, question_name)
    cases = [case for case in labelled_cases(store, name, with_models) if question.name in case.reference]
    checks: dict[str, list[tuple[Case, Score]]] = {}

    async def score(case: Case) -> None:
        for each in await panel.score(case.session):
            checks.setdefault(each.name, []).append((case, each))

    await for_each(cases, score, 16)
    passing = [str(question.read(each)) for each in passing] or [c for c in question.choices if c.casefold() in _YES]
    return [_compare(check, question, passing, sorted(pairs, key=lambda p: p[0].id)) for check, pairs in checks.items()]


def _question(store: "Store", name: str, wanted: str | None) -> Question:
    investigation = store.reviews.get(name)
    found = [investigation.question(wanted)] if wanted else investigation.rubric
    categorical = [question for question in found if question.kind == "categorical"]
    if len(categorical) != 1:
        names = ", ".join(each.name for each in investigation.rubric if each.kind == "categorical") or "none"
        raise UsageError(f"Name one categorical question with --question. Those of {name}: {names}.")
    return categorical[0]


def _compare(check: str, question: Question, passing: list[str], scored: list[tuple[Case, Score]]) -> Calibration:
    by_verdict = all(score.kind != "label" for _, score in scored if not score.error)
    if by_verdict and (not passing or any(score.passed is None and not score.error for _, score in scored)):
        raise UsageError(f"{check} must pass or fail, and --passing must say which choices of {question.name} pass.")
    rows = []
    for case, score in scored:
        label = case.reference[question.name]
        said = ("pass" if score.passed else "fail") if by_verdict else str(score.value).casefold()
        label = ("pass" if label in passing else "fail") if by_verdict else label.casefold()
        rows.append(Disagreement(case.id, label, UNJUDGED if score.error else said, score.explanation or score.error))
    labels, said_counts = Counter(row.label for row in rows), Counter(row.evaluator for row in rows)
    differing = [row for row in rows if row.label != row.evaluator]
    agreement = 1 - len(differing) / len(rows)
    chance = sum(labels[name] * said_counts[name] for name in labels) / len(rows) ** 2
    cells = Counter((row.label, row.evaluator) for row in rows)
    confusion = {label: {said: cells[label, said] for said in sorted(labels | said_counts)} for label in sorted(labels)}
    kappa = None if chance == 1 else (agreement - chance) / (1 - chance)
    return Calibration(check, question.name, len(rows), agreement, kappa, confusion, differing)
