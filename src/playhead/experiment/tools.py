"""The `tools` section: a rule for each tool name or glob, and `default` for the rest."""

import re
from fnmatch import fnmatchcase
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field, model_validator

from playhead.experiment.section import Section
from playhead.session.jsontext import Json

DEFAULT = "default"
_RUNS_THE_TOOL = ("passthrough", "agent")


def _pointer(text: str) -> str:
    if not text.startswith("/"):
        raise ValueError(f"a field is named by a JSON Pointer: write /{text}")
    return text


Pointer = Annotated[str, AfterValidator(_pointer)]


class Mask(Section):
    mask: re.Pattern[str]


class Round(Section):
    round: int


Normaliser = Literal["lowercase", "whitespace", "sort", "words"] | Mask | Round
Normalisers = Annotated[list[Normaliser], BeforeValidator(lambda given: given if isinstance(given, list) else [given])]


class Outcome(Section):
    result: Json = None
    error: str | None = None


class StaticCase(Outcome):
    """With neither `exact` nor `subset`, it matches every call."""

    exact: dict[str, Json] | None = None
    subset: dict[str, Json] | None = None
    sequence: list[Outcome] = []

    @model_validator(mode="after")
    def _one_of_each(self) -> Self:
        if self.exact is not None and self.subset is not None:
            raise ValueError("give `exact` or `subset`, not both")
        if len(self.model_fields_set & {"result", "error", "sequence"}) != 1:
            raise ValueError("give exactly one of `result`, `error` and `sequence`")
        return self


class ToolRule(Section):
    policy: Literal["history", "static", "passthrough", "llm", "agent"] = "history"
    on_miss: Literal["fail", "error_result", "passthrough", "llm"] = "fail"
    scope: Literal["session", "cohort", "agent"] = "session"
    reuse: bool = False
    ignore: list[Pointer] = []
    normalise: dict[Pointer, Normalisers] = Field({}, validation_alias=AliasChoices("normalise", "normalize"))
    cases: list[StaticCase] = []
    model: str | None = None  # for `llm`; by default the session's own model
    instructions: str | None = None
    optional: bool = False  # the name may match no known tool

    @model_validator(mode="after")
    def _static_has_cases(self) -> Self:
        if (self.policy == "static") != bool(self.cases):
            raise ValueError("`policy: static` and `cases` go together: give both or neither")
        return self


def rule_for(rules: dict[str, ToolRule], tool: str) -> ToolRule:
    """Lay the tool's own rule over the globs that match it, longest last, and those over `default`.

    Leave to run the real tool is never inherited: whoever wrote a narrower rule may have meant it as an exception.
    """
    globs = sorted((name for name in rules if name not in (tool, DEFAULT) and fnmatchcase(tool, name)), key=len)
    fields: dict[str, object] = {}
    for name in (DEFAULT, *globs, tool):
        if rule := rules.get(name):
            fields = {key: value for key, value in fields.items() if value not in _RUNS_THE_TOOL or key == "scope"}
            fields |= {key: getattr(rule, key) for key in rule.model_fields_set}
    return ToolRule().model_copy(update=fields)
