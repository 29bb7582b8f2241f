"""Rules on the tools that the agent called. A call counts even where it was blocked or failed."""

import re
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import ClassVar, Literal

from playhead.evaluate.builtins import Builtin
from playhead.evaluate.builtins.common import Count, check_patterns, listed, load_schema, schema_faults, short, verdict
from playhead.evaluate.contract import Result
from playhead.session.differences import at_pointer, child_pointer
from playhead.session.jsontext import Json, as_text, canonical
from playhead.session.model import Session


class ToolPolicy(Builtin):
    required: str | list[str] = []
    forbidden: str | list[str] = []
    max_calls: dict[str, Count] = {}

    def __post_init__(self) -> None:
        self.require_any()

    def __call__(self, session: Session) -> dict[str, Result]:
        counts = Counter(call.tool for call in session.tool_calls)

        def matching(pattern: str) -> list[str]:
            return [tool for tool in counts if tool == pattern or fnmatchcase(tool, pattern)]

        missing = (f"{name} was not called" for name in listed(self.required) if not matching(name))
        called = (f"{tool} was called" for name in listed(self.forbidden) for tool in matching(name))
        excess = (
            f"{tool} was called {counts[tool]} times, more than {most}"
            for name, most in self.max_calls.items()
            for tool in matching(name)
            if counts[tool] > most
        )
        results = {"required": verdict(missing), "forbidden": verdict(called, hard=True), "max_calls": verdict(excess)}
        return {rule: result for rule, result in results.items() if getattr(self, rule)}


class ToolArguments(Builtin):
    isolated: ClassVar[bool] = True
    tool: str
    equals: dict[str, Json] = {}
    matches: dict[str, str] = {}
    schema: str | dict[str, Json] | None = None
    calls: Literal["all", "any"] = "all"
    optional: bool = False

    def __post_init__(self) -> None:
        if not (self.equals or self.matches or self.schema):
            raise ValueError("give at least one of equals, matches, schema")
        check_patterns(self.matches.values())

    def read_files(self, folder: Path) -> None:
        self.schema = self.schema and load_schema(self.schema, folder)

    def __call__(self, session: Session) -> Result:
        each = [list(self._faults(call.arguments)) for call in session.tool_calls if call.tool == self.tool]
        if not each:
            return verdict([] if self.optional else [f"{self.tool} was not called"])
        if self.calls == "any" and not all(each):
            return verdict([])
        return verdict(
            f"{self.tool} call {number}: {fault}" for number, faults in enumerate(each, 1) for fault in faults
        )

    def _faults(self, arguments: Json) -> Iterator[str]:
        for key in self.equals | self.matches:
            try:
                value = at_pointer(arguments, key if key.startswith("/") else child_pointer("", key))
            except LookupError:
                yield f"{key} is missing"
                continue
            if key in self.equals and canonical(value) != canonical(self.equals[key]):
                yield f"{key} is {short(value)}, not {short(self.equals[key])}"
            if key in self.matches and not re.search(self.matches[key], as_text(value)):
                yield f"{key} is {short(value)}, which does not match {self.matches[key]}"
        if self.schema:
            yield from schema_faults(self.schema, arguments)


class WorkflowConformance(Builtin):
    tools: list[str]
    mode: Literal["exact_order", "in_order", "all_present", "exact_set"] = "in_order"

    def __post_init__(self) -> None:
        if not self.tools and self.mode in ("in_order", "all_present"):
            raise ValueError("list the tools")

    def __call__(self, session: Session) -> Result:
        called = [call.tool for call in session.tool_calls]
        remaining = iter(called)
        conforms = {
            "exact_order": called == self.tools,
            "in_order": all(tool in remaining for tool in self.tools),
            "all_present": set(called) >= set(self.tools),
            "exact_set": set(called) == set(self.tools),
        }[self.mode]
        return verdict([] if conforms else [f"expected {short(self.tools)} ({self.mode}), got {short(called, 400)}"])
