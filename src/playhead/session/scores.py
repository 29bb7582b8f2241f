"""What one evaluator said about one session."""

from typing import Literal

from msgspec import Struct

from playhead.session.jsontext import Json


class Score(Struct, kw_only=True, omit_defaults=True):
    """A score with an `error` is unjudged. One with neither `passed` nor `better` describes and never gates."""

    name: str  # the check
    version: str  # a digest of the evaluator's code and parameters
    kind: Literal["bool", "number", "label", "text"] = "bool"
    value: bool | float | str | None = None
    passed: bool | None = None
    better: Literal["higher", "lower"] | None = None
    tolerance: float = 0.0
    hard: bool = False  # one failure is a regression, whatever the noise
    noisy: bool = False  # a model gave it, so the same session may score differently next time
    explanation: str | None = None
    error: str | None = None  # a crash, time-out, NaN, abstention or held answer
    details: dict[str, Json] = {}
