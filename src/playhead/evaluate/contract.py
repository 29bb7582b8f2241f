"""What an evaluator is given, and what it may return."""

from collections.abc import Callable, Mapping
from typing import Annotated, Literal, TypeAlias, TypedDict, TypeVar, Unpack

from msgspec import Meta, Struct

from playhead.session.jsontext import Json
from playhead.session.model import Session
from playhead.session.replay import Status
from playhead.session.scores import Score

Value: TypeAlias = bool | float | str
Direction: TypeAlias = Literal["higher", "lower"]
Function = TypeVar("Function", bound=Callable[..., object])

DECLARED = "__playhead_evaluator__"


class Result(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A value with more to say. A value of None abstains, for the reason in `explanation`."""

    value: Value | None
    passed: bool | None = None  # the verdict on a number, label or text; a bool is its own
    explanation: str | None = None
    better: Direction | None = None
    tolerance: float | None = None
    hard: bool = False
    noisy: bool = False  # the same session could score differently next time
    text: bool = False  # the value is prose, not a label to count
    details: dict[str, Json] = {}


Returned: TypeAlias = Value | Result | Mapping[str, Value | Result]


class Abstain(Exception):
    """Raise it where there is no evidence either way. The check is then unjudged, never passed."""


class ScoredCase(Struct, kw_only=True):
    """One case as a summary evaluator sees it. A case that broke is there too."""

    id: str
    session: Session
    status: Status = "completed"
    reference: Json = None
    scores: list[Score] = []


class Settings(TypedDict, total=False):
    """Given to `@evaluator`, or beside the evaluator in the experiment, which wins."""

    name: Annotated[str, Meta(min_length=1)]
    better: Direction
    tolerance: Annotated[float, Meta(ge=0)]
    min: float
    max: float
    accept: list[str]
    only: Annotated[list[str], Meta(min_length=1)]
    hard: bool
    noisy: bool
    gate: bool
    summary: bool
    timeout: Annotated[float, Meta(gt=0, le=86_400)]
    weight: Annotated[float, Meta(gt=0)]


def evaluator(**settings: Unpack[Settings]) -> Callable[[Function], Function]:
    """Declare how a function's results count: `@evaluator(better="lower", tolerance=0.5)`."""

    def declare(function: Function) -> Function:
        setattr(function, DECLARED, settings)
        return function

    return declare
