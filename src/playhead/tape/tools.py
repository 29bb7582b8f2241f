"""The decision for each tool call, whichever way it arrived."""

import time
from collections import Counter
from collections.abc import Callable
from typing import Literal, TypeAlias

from msgspec import Struct

from playhead.experiment.tools import Outcome, ToolRule, rule_for
from playhead.secrets.names import MASK
from playhead.session.jsontext import Json, canonical
from playhead.session.messages import ToolDefinition, ToolRequest
from playhead.session.model import Route, Session, Source, ToolCall
from playhead.session.replay import Miss
from playhead.tape.journal import Journal
from playhead.tape.keys import comparable, is_subset
from playhead.tape.nearest import describe, explain, nearest
from playhead.tape.shelf import Entry, Shelf

Action: TypeAlias = Literal["serve", "raise", "run", "invent", "block"]


class Call(Struct, kw_only=True):
    tool: str
    arguments: Json
    route: Route
    call_id: str | None = None
    server: str | None = None
    defaults: dict[str, Json] = {}
    offered: bool = True  # False where the model asks for a tool that the agent no longer has
    control_flow: bool = False  # a hook knows it as a handoff, a sub-agent or structured output


class Decision(Struct):
    """`step` is the journal's own entry, and holds the result, text and error to give the agent."""

    action: Action
    step: ToolCall
    miss: Miss | None = None


class Library(Struct):
    """What the tapes of one run share."""

    rules: dict[str, ToolRule]
    mask: Callable[[Json], Json]
    cohort: Shelf
    history: Shelf
    servers: frozenset[str] = frozenset()  # the names of the experiment's wires


class Tape:
    def __init__(self, recording: Session, journal: Journal, library: Library) -> None:
        self.misses: list[Miss] = []
        self.definitions: dict[str, ToolDefinition] = {}  # as the agent offers them now
        self._journal = journal
        self._library = library
        self._session_id = recording.id
        self._own = Shelf([recording], library.mask)
        self._servers = {entry.call.server for entry in self._own.entries}
        self._used: set[Entry] = set()
        self._latest: Entry | None = None
        self._awaited = [entry for entry in reversed(self._own.entries) if _expected(entry)]
        self._static_uses: Counter[tuple[str, int]] = Counter()
        self._rules: dict[str, ToolRule] = {}

    def rule(self, tool: str) -> ToolRule:
        if tool not in self._rules:
            self._rules[tool] = rule_for(self._library.rules, tool)
        return self._rules[tool]

    def decide(self, call: Call) -> Decision:
        rule = self.rule(call.tool)
        arguments = self._library.mask(call.arguments)
        step = ToolCall(tool=call.tool, arguments=arguments, call_id=call.call_id, server=call.server, route=call.route)
        self._journal.add(step)
        if not call.offered:
            message = f"{describe(call.tool, arguments)}: the agent does not offer this tool"
            miss = Miss(tool=call.tool, arguments=arguments, reason="unrecorded", message=message)
            return self._on_miss(step, miss, ToolRule())
        if call.control_flow or rule.policy == "agent":
            step.route = "agent"
            self._used.update([entry for entry in self._own.of_tool(call.tool) if entry not in self._used][:1])
            return Decision("run", step)
        if rule.policy == "passthrough":
            return _pending("run", step, "live")
        if rule.policy == "llm":
            return _pending("invent", step, "llm")
        found = self._static(step, call, rule) if rule.policy == "static" else self._history(step, call, rule)
        return self._on_miss(step, found, rule) if isinstance(found, Miss) else found

    def turned_down(self, call: ToolRequest) -> ToolCall:
        """Journal a call that the agent itself refused to make, as its recording would."""
        arguments = self._library.mask(call.arguments)
        step = ToolCall(tool=call.tool, arguments=arguments, call_id=call.id, route="hook", flags=["turned down"])
        self._journal.add(step)
        unused = (entry for entry in self._own.of_tool(call.tool) if entry not in self._used)
        self._used.update([entry for entry in unused if entry.call.arguments == arguments][:1])
        return step

    def settle(self, step: ToolCall, result: Json = None, error: str | None = None, error_type: str = "") -> None:
        """Journal what came of a call that was run or invented."""
        step.result, step.error = self._library.mask([result, error])
        step.error_type, step.end_ns = error_type or None, time.time_ns()

    def examples(self, tool: str, most: int) -> list[ToolCall]:
        others = [entry for entry in self._library.cohort.of_tool(tool) if entry.session_id != self._session_id]
        return [entry.call for entry in self._own.of_tool(tool) + others if not entry.call.unservable][:most]

    def unused(self) -> list[ToolRequest]:
        left = (entry.call for entry in self._own.entries if entry not in self._used and _expected(entry))
        served_from_history = (call for call in left if self.rule(call.tool).policy == "history")
        return [ToolRequest(call.tool, call.arguments, call.call_id) for call in served_from_history]

    def _schemas(self, call: Call) -> list[Json]:
        """Where today's defaults come from, best source first."""
        definition = self.definitions.get(call.tool)
        recorded = self._own.of_tool(call.tool)
        from_hook = {"properties": {name: {"default": value} for name, value in call.defaults.items()}}
        return [from_hook, definition and definition.parameters, recorded[0].schema if recorded else None]

    def _history(self, step: ToolCall, call: Call, rule: ToolRule) -> Decision | Miss:
        schemas = self._schemas(call)
        actual = comparable(step.arguments, rule, *schemas)
        key = canonical(actual)
        own = [entry for entry in self._own.matching(call.tool, key, rule, schemas) if self._on_server(entry, call)]
        entry = next((entry for entry in own if entry not in self._used), None)
        if entry and not entry.call.unservable:
            self._flag_order(step, entry)
            return self._serve(step, entry, "recording")
        if rule.reuse and (repeats := [entry for entry in own if entry in self._used and not entry.call.unservable]):
            step.flags.append("reused")
            return self._serve(step, repeats[-1], "recording")
        wider: list[tuple[Source, Shelf]] = [("cohort", self._library.cohort), ("history", self._library.history)]
        for source, shelf in wider[: ("session", "cohort", "agent").index(rule.scope)]:
            for other in shelf.matching(call.tool, key, rule, schemas):
                free = rule.reuse or other not in self._used
                servable = not other.call.unservable and self._on_server(other, call)
                if free and servable and other.session_id != self._session_id:
                    step.flags.append(f"from session {other.session_id}")
                    return self._serve(step, other, source)
        candidates = [(entry, self._own.compared(entry, rule, schemas)) for entry in self._own.of_tool(call.tool)]
        return explain(call.tool, step.arguments, nearest(actual, candidates, self._used), own, self._used)

    def _on_server(self, entry: Entry, call: Call) -> bool:
        """Spans and wires may name one server differently, so two names conflict only where one side knows both."""
        recorded = entry.call.server
        if recorded is None or call.server in (None, recorded):
            return True
        return recorded not in self._library.servers and call.server not in self._servers

    def _flag_order(self, step: ToolCall, entry: Entry) -> None:
        while self._awaited and self._awaited[-1] in self._used:
            self._awaited.pop()
        if self._awaited and (earlier := self._awaited[-1]).wave < entry.wave:
            step.flags.append(f"out of order: recorded after {earlier.call.tool}, served before it")
        if self._latest and self._latest.wave > entry.wave:
            step.flags.append(f"out of order: recorded before {self._latest.call.tool}, served after it")
        else:
            self._latest = entry

    def _serve(self, step: ToolCall, entry: Entry, source: Source) -> Decision:
        self._used.add(entry)
        recorded = entry.call
        step.result, step.text, step.wire, step.source = recorded.result, recorded.text, recorded.wire, source
        step.error, step.error_type, step.requested = recorded.error, recorded.error_type, recorded.requested
        step.flags += recorded.flags
        if MASK in step.as_message().text:
            step.flags.append("holds a masked secret")
        return Decision("serve" if step.error is None else "raise", step)

    def _static(self, step: ToolCall, call: Call, rule: ToolRule) -> Decision | Miss:
        schemas = self._schemas(call)
        actual = comparable(step.arguments, rule, *schemas)
        why = "no static case matches"
        for index, case in enumerate(rule.cases):
            if case.exact is not None and canonical(comparable(case.exact, rule, *schemas)) != canonical(actual):
                continue
            if case.subset is not None and not is_subset(comparable(case.subset, rule), actual):
                continue
            uses = self._static_uses[call.tool, index]
            if case.sequence and uses >= len(case.sequence):
                why = "its static sequence is used up"
                continue
            self._static_uses[call.tool, index] += 1
            outcome: Outcome = case.sequence[uses] if case.sequence else case
            step.result, step.error, step.source = outcome.result, outcome.error, "static"
            return Decision("serve" if outcome.error is None else "raise", step)
        message = f"{describe(call.tool, step.arguments)}: {why}"
        return Miss(tool=call.tool, arguments=step.arguments, reason="unrecorded", message=message)

    def _on_miss(self, step: ToolCall, miss: Miss, rule: ToolRule) -> Decision:
        self.misses.append(miss)
        if rule.on_miss == "fail":
            step.error, step.source = f"Playhead blocked {miss.message}", "blocked"
            return Decision("block", step, miss)
        miss.handled = rule.on_miss
        if rule.on_miss == "error_result":
            step.error, step.source = f"{step.tool} has no result for these arguments.", "error_result"
            return Decision("raise", step, miss)
        return _pending("run", step, "live") if rule.on_miss == "passthrough" else _pending("invent", step, "llm")


def _pending(action: Action, step: ToolCall, source: Source) -> Decision:
    step.source = source
    return Decision(action, step)


def _expected(entry: Entry) -> bool:
    """Whether an unchanged replay would ask for it: handoffs and sub-agents run without asking."""
    return not entry.call.unservable and not entry.call.delegates
