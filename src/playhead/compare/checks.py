"""A case's scores as checks: for each, the two sides' values, turned so that higher is better."""

from dataclasses import dataclass, field
from statistics import fmean, stdev
from typing import Literal, TypeAlias

from playhead.compare.steps import what_changed
from playhead.session.runs import CaseResult, Tally, Trial
from playhead.session.scores import Score

COMPLETES = "(completes)"  # the check that every case has: no crash, time-out or blocked call

Kind: TypeAlias = Literal["bool", "number"]


@dataclass(slots=True)
class Series:
    """One side of a check. Unless it is noisy it holds one value, since a repeat would be a copy."""

    draws: list[float | None] = field(default_factory=list)  # None where a trial gave no number
    noisy: bool = False
    recorded: bool = False  # one draw of a model that was not asked again
    version: str | None = None  # None where no trial has this check
    error: str | None = None
    hard_failure: bool = False
    explanation: str | None = None  # of the first failure

    def values(self, trials: int | None = None) -> list[float]:
        return [draw for draw in self.draws[:trials] if draw is not None]


@dataclass(slots=True)
class Check:
    name: str
    kind: Kind
    candidate: Series
    baseline: Series
    sign: int = 1  # -1 where lower is better
    tolerance: float = 0.0
    baseline_grows: bool = False  # more of its trials can be drawn
    judged_alike: bool = False  # a judge saw the same behaviour on both sides, so any difference is its own noise

    def tally(self, series: Series) -> Tally:
        values = series.values()
        mean = self.sign * fmean(values) if values else None
        return Tally(len(series.draws), mean, stdev(values) if len(values) > 1 else None)


def checks_of(case: CaseResult) -> list[Check]:
    checks = [Check(COMPLETES, "bool", _completion(case.candidate), _completion(case.baseline))]
    for (name, kind), score in _gating_scores(case).items():
        ours, theirs = (_series(trials, score.name, kind) for trials in (case.candidate, case.baseline))
        sign = -1 if kind == "number" and score.better == "lower" else 1
        checks.append(Check(name, kind, ours, theirs, sign, score.tolerance if kind == "number" else 0.0))
    alike = any(check.candidate.noisy for check in checks) and _behaved_alike(case)
    for check in checks:
        check.baseline_grows = check.baseline.noisy and case.against in ("recording", "replay")
        check.judged_alike = alike and check.candidate.noisy
    return checks


def _behaved_alike(case: CaseResult) -> bool:
    ours, theirs = case.candidate[0], case.baseline[0] if case.baseline else None
    if not (theirs and theirs.replay and ours.replay) or "live" in (ours.basis, theirs.basis):
        return False
    return ours.status == theirs.status and not what_changed(theirs.replay.session, ours.replay.session)


def _gating_scores(case: CaseResult) -> dict[tuple[str, Kind], Score]:
    """A score with both a verdict and a direction is two checks."""
    found: dict[tuple[str, Kind], Score] = {}
    for trial in (*case.candidate, *case.baseline):
        for score in trial.scores:
            if score.passed is not None:
                found.setdefault((score.name, "bool"), score)
            if score.better and score.kind == "number" and not score.error:
                found.setdefault((score.name if score.passed is None else f"{score.name} (value)", "number"), score)
    return found


def _completion(trials: list[Trial]) -> Series:
    series = Series([float(trial.status == "completed") for trial in trials], version="" if trials else None)
    broken = next((trial.replay for trial in trials if trial.status != "completed" and trial.replay), None)
    series.explanation = broken.reason if broken else None
    return _settled(series, trials)


def _series(trials: list[Trial], name: str, kind: Kind) -> Series:
    series = Series()
    for trial in trials:
        score = next((score for score in trial.scores if score.name == name), None)
        value = _value(score, kind) if score else None
        if score:
            series.version = score.version
            series.noisy |= score.noisy
            if kind == "bool" and score.passed is False:
                series.hard_failure |= score.hard
                series.explanation = series.explanation or score.explanation
        if trial.status != "completed":
            value = 0.0 if kind == "bool" else None  # a broken trial stays in the denominator, as a failure
        elif value is None:
            series.error = series.error or (score and score.error) or "it gave no result"
        series.draws.append(value)
    return _settled(series, trials)


def _value(score: Score, kind: Kind) -> float | None:
    if score.error:
        return None
    if kind == "bool":
        return None if score.passed is None else float(score.passed)
    if not isinstance(score.value, int | float):
        return None
    return -score.value if score.better == "lower" else score.value


def _settled(series: Series, trials: list[Trial]) -> Series:
    series.noisy |= any(trial.basis == "live" for trial in trials)
    series.recorded = bool(trials) and all(trial.basis == "recorded" for trial in trials)
    if not series.noisy:
        del series.draws[1:]
    return series
