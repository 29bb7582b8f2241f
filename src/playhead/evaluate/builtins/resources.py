"""Rules on what a session used. What was not recorded is unjudged, never zero."""

from fnmatch import fnmatchcase
from typing import Annotated

from msgspec import Meta

from playhead.evaluate.builtins import Builtin
from playhead.evaluate.builtins.common import Count, listed, verdict
from playhead.evaluate.contract import Result
from playhead.session.messages import Usage
from playhead.session.model import Session

Amount = Annotated[float, Meta(ge=0)]


def measure(session: Session, resource: str) -> tuple[float, bool]:
    """How much the session is known to have used, and whether that is all of it."""
    calls = [call for call in session.model_calls if not call.error]
    amounts: list[float | None]
    match resource:
        case "seconds":
            amounts = [session.seconds if session.end_ns else None]
        case "cost":
            amounts = [call.cost for call in calls] or [session.cost or 0]
        case "tokens":
            usages = [call.usage for call in calls] or ([] if session.usage == Usage() else [session.usage])
            amounts = [count for usage in usages for count in (usage.input_tokens, usage.output_tokens)]
        case _:
            amounts = [len(getattr(session, resource))]
    return sum(amount or 0 for amount in amounts), None not in amounts


class ResourceBudget(Builtin):
    seconds: Amount | None = None
    cost: Amount | None = None
    tokens: Count | None = None
    model_calls: Count | None = None
    tool_calls: Count | None = None

    def __post_init__(self) -> None:
        self.require_any()

    def __call__(self, session: Session) -> dict[str, Result]:
        ceilings = {name: getattr(self, name) for name in self.__struct_fields__}
        return {name: _within(session, name, ceiling) for name, ceiling in ceilings.items() if ceiling is not None}


def _within(session: Session, resource: str, ceiling: float) -> Result:
    used, complete = measure(session, resource)
    if used <= ceiling and not complete:
        return Result(None, explanation=f"the session's {resource} could not be told from what was recorded")
    return Result(used <= ceiling, explanation=f"{used:.10g} of {ceiling:.10g}", noisy=resource == "seconds")


class ModelPolicy(Builtin):
    models: str | list[str] = []
    providers: str | list[str] = []

    def __post_init__(self) -> None:
        self.require_any()

    def __call__(self, session: Session) -> dict[str, Result]:
        used = {
            "models": {call.request.model or call.served_model for call in session.model_calls},
            "providers": {call.provider for call in session.model_calls},
        }
        return {rule: _allowed(used[rule], listed(getattr(self, rule)), rule) for rule in used if getattr(self, rule)}


def _allowed(used: set[str | None], patterns: list[str], what: str) -> Result:
    others = sorted(name for name in used if name and not any(fnmatchcase(name, pattern) for pattern in patterns))
    if not others and not (used and all(used)):
        return Result(None, explanation=f"the session does not record which {what} it used")
    return verdict(f"{name} is not allowed" for name in others)
