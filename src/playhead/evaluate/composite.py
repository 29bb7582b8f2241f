"""One result from the scores of several evaluators. A part that is unjudged counts unless it can't matter."""

from collections.abc import Callable
from typing import TypeAlias

from msgspec.structs import replace

from playhead.evaluate.contract import Result
from playhead.session.jsontext import Json
from playhead.session.scores import Score

Parts: TypeAlias = list[tuple[list[Score], float]]  # each part's scores, and its weight


def all_of(parts: Parts) -> Result:
    verdicts = [_verdict(scores) for scores, _ in parts]
    return _result(False if False in verdicts else None if None in verdicts else True, parts)


def any_of(parts: Parts) -> Result:
    verdicts = [_verdict(scores) for scores, _ in parts]
    return _result(True if True in verdicts else None if None in verdicts else False, parts)


def none_of(parts: Parts) -> Result:
    found = any_of(parts)
    passing = ", ".join(score.name for scores, _ in parts for score in scores if score.passed)
    if found.value is None:
        return found
    return replace(found, value=not found.value, explanation=f"{passing} passed" if found.value else None, hard=False)


def weighted(parts: Parts) -> Result:
    """The weighted mean. A number for which higher is better counts as itself, and a verdict as 1 or 0."""
    total = 0.0
    for scores, weight in parts:
        first = scores[0]
        is_number = len(scores) == 1 and first.kind == "number" and first.better != "lower"
        value = first.value if is_number else _verdict(scores)
        if value is None:
            return _result(None, parts)
        total += weight * float(value)
    result = _result(total / sum(weight for _, weight in parts), parts)
    result.better = "higher"
    return result


COMPOSITES: dict[str, Callable[[Parts], Result]] = {item.__name__: item for item in (all_of, any_of, none_of, weighted)}


def _verdict(scores: list[Score]) -> bool | None:
    verdicts = {score.passed for score in scores}
    if False in verdicts:
        return False
    return True if True in verdicts and not any(score.error for score in scores) else None


def _result(value: bool | float | None, parts: Parts) -> Result:
    scores = [score for scores, _ in parts for score in scores]
    failed = [score for score in scores if score.passed is False]
    if value is None:
        reasons = [f"{score.name}: {score.error}" for score in scores if score.error]
        reasons = reasons or [f"{score.name} gives no verdict" for score in scores if score.passed is None]
    else:
        reasons = [] if value is True else [f"{score.name}: {score.explanation or 'failed'}" for score in failed]
    details: dict[str, Json] = {"parts": {score.name: score.value for score in scores}}
    hard = value is False and any(score.hard for score in failed)
    noisy = any(score.noisy for score in scores)
    return Result(value, explanation="; ".join(reasons) or None, hard=hard, noisy=noisy, details=details)
