"""A run's misses in groups, with the settings that would resolve them."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from playhead.experiment.tools import ToolRule, rule_for
from playhead.misses.fixes import Fix, fix_for
from playhead.misses.prompts import patterns_for
from playhead.session.jsontext import Json, canonical
from playhead.session.model import Session
from playhead.session.replay import Difference, Miss, Replay
from playhead.session.runs import CaseResult, Run

MODEL = "(model)"
_REMEDIES = {
    "different": "No rule is safe: this looks like a real change.",
    "exhausted": "It was called more often than recorded. If it only reads, give it `reuse: true`.",
    "unrecorded": "The session has no such call. If that is fine, give it `scope: cohort`, `cases` or `on_miss`.",
    "unservable": "Its result was not recorded whole; `playhead doctor` says how to record it.",
}


class Group(Struct, kw_only=True):
    """Misses of one tool that differ in the same fields."""

    tool: str
    reason: str
    fields: list[str]
    example: list[Difference]
    misses: int = 0
    resolved: int = 0
    cases: list[str] = []
    remedy: str = ""  # for those that no proposed rule resolves


class Unused(Struct):
    tool: str
    calls: int
    cases: list[str]


class Advice(Struct, kw_only=True):
    run: str
    misses: int
    resolved: int  # a replay ends at its first blocked call, so more misses may lie behind these
    groups: list[Group]
    prompts_differing: int  # cases in which a model request differed from its recording
    prompts_resolved: int
    rules: dict[str, Json]  # sections of an experiment, holding what the run's own rules said too
    unused: list[Unused]


def advise(run: Run) -> Advice:
    groups: dict[tuple[str, ...], Group] = {}
    fixes: dict[str, list[Fix]] = {}
    for case in run.cases:
        for miss, session in _distinct_misses(case):
            differences, needed = _closest(miss, session)
            fields = [difference.path for difference in differences]
            new = Group(tool=miss.tool, reason=miss.reason, fields=fields, example=differences)
            group = groups.setdefault((miss.tool, miss.reason, *fields), new)
            group.misses += 1
            group.cases += [] if group.cases[-1:] == [case.id] else [case.id]
            if needed:
                group.resolved += 1
                fixes.setdefault(miss.tool, []).extend(needed)
            else:
                group.remedy = _REMEDIES[miss.reason]
    shown = {case.id: replay for case in run.cases if (replay := case.candidate_replay)}
    patterns = [patterns_for(replay.prompt_differences) for replay in shown.values() if replay.prompt_differences]
    return Advice(
        run=run.header.id,
        misses=sum(group.misses for group in groups.values()),
        resolved=sum(group.resolved for group in groups.values()),
        groups=sorted(groups.values(), key=lambda group: -group.misses),
        prompts_differing=len(patterns),
        prompts_resolved=sum(map(bool, patterns)),
        rules=_sections(run.header.configuration, fixes, [pattern for some in patterns for pattern in some]),
        unused=_unused(shown),
    )


def _distinct_misses(case: CaseResult) -> Iterator[tuple[Miss, Session]]:
    """A miss that each trial repeats counts once."""
    seen = set()
    for replay in (trial.replay for trial in case.candidate if trial.replay):
        for place, miss in enumerate(replay.misses):
            paths = [difference.path for near in miss.nearest[:1] for difference in near.differences]
            if miss.tool != MODEL and (key := canonical([place, miss.tool, paths])) not in seen:
                seen.add(key)
                yield miss, replay.session


def _closest(miss: Miss, session: Session) -> tuple[list[Difference], list[Fix]]:
    """The differences from the nearest unused recording that rules could reach, and those rules."""
    if miss.reason != "different":
        return [], []
    for near in miss.nearest:
        found = [fix_for(difference, near.arguments, miss.arguments, session) for difference in near.differences]
        if found and not near.used and None not in found:
            return near.differences, [fix for fix in found if fix]
    return miss.nearest[0].differences, []


def _sections(configuration: Json, fixes: dict[str, list[Fix]], patterns: list[str]) -> dict[str, Json]:
    rules = {name: ToolRule.model_validate(rule) for name, rule in configuration.get("tools", {}).items()}
    sections: dict[str, Json] = {}
    if fixes:
        sections["tools"] = {tool: _rule(rules, tool, needed) for tool, needed in fixes.items()}
    if patterns:
        had = configuration.get("prompt", {}).get("ignore", [])
        sections["prompt"] = {"ignore": list(dict.fromkeys([*had, *patterns]))}
    return sections


def _rule(rules: dict[str, ToolRule], tool: str, fixes: list[Fix]) -> dict[str, Json]:
    in_force = rule_for(rules, tool)
    ignore = list(dict.fromkeys([*in_force.ignore, *(fix.pointer for fix in fixes if not fix.normalisers)]))
    normalise = dict(in_force.normalise)
    for fix in fixes:
        if fix.pointer not in ignore:
            normalise[fix.pointer] = list(dict.fromkeys([*normalise.get(fix.pointer, ()), *fix.normalisers]))
    rule = rules.get(tool, ToolRule()).model_copy(update={"ignore": ignore, "normalise": normalise})
    return rule.model_dump(mode="json", exclude_defaults=True)


def _unused(replays: dict[str, Replay]) -> list[Unused]:
    calls = Counter(request.tool for replay in replays.values() for request in replay.unused)
    return [
        Unused(tool, count, [case for case, replay in replays.items() if any(r.tool == tool for r in replay.unused)])
        for tool, count in calls.most_common()
    ]
