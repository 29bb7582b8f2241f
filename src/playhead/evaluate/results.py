"""From whatever an evaluator returned to scores. Nothing doubtful becomes a value."""

import math
from collections.abc import Mapping
from enum import Enum
from numbers import Number
from typing import Any, TypeAlias

import msgspec
from msgspec.structs import replace

from playhead.evaluate.contract import Abstain, Result, Settings
from playhead.session.jsontext import Json, parse
from playhead.session.scores import Score

Results: TypeAlias = dict[str, Result]  # by name; a lone result is named ""

_EXPECTED = "return a bool, a number, a label, a Result, or a dict of them"


def unjudged(reason: str, **details: Json) -> Results:
    return {"": Result(None, explanation=_encodable(reason), details=details)}


def from_exception(error: BaseException) -> Results:
    return unjudged(f"abstained: {error}" if isinstance(error, Abstain) else f"{type(error).__name__}: {error}")


def from_returned(returned: object) -> Results:
    if not isinstance(returned, Mapping):
        return {"": _result(returned)}
    if not returned:
        return unjudged(f"returned no results; {_EXPECTED}")
    return {_encodable(str(name)): _result(item) for name, item in returned.items()}


def to_scores(results: Results, name: str, version: str, settings: Settings) -> list[Score]:
    if "only" in settings and not ("" in results and results[""].value is None):
        missing = Result(None, explanation=f"gave no such result, only: {', '.join(results) or 'a single one'}")
        results = {key: results.get(key, missing) for key in settings["only"]}
    return [_score(result, f"{name}.{key}" if key else name, version, settings) for key, result in results.items()]


def _result(returned: Any) -> Result:
    given = returned if isinstance(returned, Result) else Result(returned)
    value = _plain(given.value)
    if value is None and not given.explanation:
        return replace(_checked(given), explanation=f"returned None; {_EXPECTED}")
    if isinstance(value, float) and not math.isfinite(value):
        return Result(None, explanation=f"returned {value}, which is not a score")
    if not isinstance(value, bool | float | str | None):
        return Result(None, explanation=f"returned a {type(value).__name__}; {_EXPECTED}")
    explanation = None if given.explanation is None else _encodable(str(given.explanation))
    return _checked(replace(given, value=value, passed=_plain(given.passed), explanation=explanation))


def _checked(result: Result) -> Result:
    """A Struct's constructor checks no types, and details may hold any object."""
    try:
        return msgspec.convert(parse(msgspec.json.encode(result, enc_hook=_plain_or_text)), Result)
    except (ValueError, TypeError, RecursionError) as error:
        return Result(None, explanation=f"returned a wrong Result: {error}")


def _plain(value: Any) -> object:
    if isinstance(value, Enum):
        value = value.value
    if getattr(value, "shape", None) == ():  # a NumPy or PyTorch scalar
        value = value.item()
    if isinstance(value, str):
        return _encodable(value)
    if isinstance(value, Number) and not isinstance(value, bool | complex):
        return float(value)  # type: ignore[arg-type]
    return value


def _plain_or_text(value: object) -> object:
    plain = _plain(value)
    return repr(value) if plain is value else plain


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _score(result: Result, name: str, version: str, settings: Settings) -> Score:
    score = Score(name=name, version=version, noisy=settings.get("noisy", result.noisy), details=result.details)
    gates = settings.get("gate", True)
    score.hard = gates and settings.get("hard", result.hard)
    if result.value is None:
        return replace(score, error=result.explanation)
    score.value, score.explanation = result.value, result.explanation
    if isinstance(result.value, str):
        score.kind = "text" if result.text else "label"
    elif not isinstance(result.value, bool):
        score.kind = "number"
        score.better = settings.get("better", result.better) if gates else None
        score.tolerance = settings.get("tolerance", result.tolerance or 0.0)
    try:
        score.passed = _verdict(result, settings) if gates else None
    except TypeError as error:
        return replace(score, value=None, error=str(error))
    return score


def _verdict(result: Result, settings: Settings) -> bool | None:
    value = result.value
    if isinstance(value, bool):
        return value if result.passed is None else result.passed
    if isinstance(value, float) and ("min" in settings or "max" in settings):
        return settings.get("min", -math.inf) <= value <= settings.get("max", math.inf)
    if isinstance(value, str) and "accept" in settings:
        return value in settings["accept"]
    unfit = {"min", "max", "better"} if isinstance(value, str) else {"accept"}
    if result.passed is None and (declared := sorted(unfit & settings.keys())):
        raise TypeError(f"returned {value!r}, to which `{declared[0]}` can't apply")
    return result.passed
