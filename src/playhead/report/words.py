"""Figures and calls in words, alike in every report."""

import re
from datetime import UTC, datetime

from playhead.session.jsontext import Json, as_text
from playhead.session.messages import Usage
from playhead.session.model import ToolCall
from playhead.session.replay import Difference, Replay
from playhead.session.runs import CaseResult, CheckResult, CheckSummary, Estimate, Run, SideTotals, Tally

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")
_SOURCES = {
    "cohort": "from another session of the cohort",
    "history": "from another session of the agent",
    "static": "a static result",
    "llm": "invented by a model",
    "live": "the real tool ran",
    "error_result": "no recording, so an error result",
    "blocked": "blocked",
}
LIMITS = "No replay tests a tool's own body."
BOUNDARY_LIMITS = "Calls answered at the model boundary skip the agent's approvals, limits and middleware."


def visible(text: str) -> str:
    """Control characters could rewrite a terminal, and XML can't hold them."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def brief(value: Json, width: int = 100) -> str:
    text = " ".join(as_text(value)[: 4 * width].split())
    return visible(text if len(text) <= width else text[: width - 1] + "…")


def short_id(name: str) -> str:
    """A dataset's own ids stay whole."""
    return name[:12] if re.fullmatch("[0-9a-f]{32}", name) else name


def slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9_]+", text.lower()))[:50].rstrip("-") or "problem"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('ss') else 's'}"


def moment(nanoseconds: int) -> str:
    return datetime.fromtimestamp(nanoseconds // 10**9, UTC).strftime("%Y-%m-%d %H:%M") if nanoseconds > 0 else "–"


def dollars(cost: float | None) -> str:
    return "–" if cost is None else f"${cost:.4f}" if cost < 1 else f"${cost:,.2f}"


def tokens(usage: Usage) -> str:
    return "–" if usage.input_tokens is None else f"{usage.input_tokens + (usage.output_tokens or 0):,}"


def duration(seconds: float | None) -> str:
    return "–" if seconds is None else f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:,.1f} s"


def call_text(tool: str, arguments: Json, width: int = 100) -> str:
    if isinstance(arguments, dict):
        arguments = ", ".join(f"{name}={as_text(value)}" for name, value in arguments.items())
    return brief(f"{tool}({as_text(arguments)})", width)


def origin(call: ToolCall) -> str:
    """Empty for a result from the session's own recording, with nothing to remark."""
    return "; ".join(filter(None, [_SOURCES.get(call.source or ""), *call.flags]))


def difference_text(difference: Difference) -> str:
    was = "absent" if difference.absent == "recorded" else brief(difference.recorded, 60)
    now = "absent" if difference.absent == "actual" else brief(difference.actual, 60)
    return f"{difference.path or '/'}: {was} → {now}"


def figure(check: CheckSummary, value: float | None, signed: bool = False) -> str:
    sign = "+" if signed else ""
    return "–" if value is None else f"{value:{sign}.0%}" if check.kind == "bool" else f"{value:{sign}.3g}"


def estimate(check: CheckSummary, side: Estimate) -> str:
    text = figure(check, side.mean)
    if check.kind == "bool" and check.k == 1 and side.mean is not None:
        text = f"{side.mean * side.cases:.3g}/{side.cases}" if side.cases < 100 else f"{text} of {side.cases}"
    if side.pass_k is not None and check.k > 1:
        text += f", pass^{check.k} {side.pass_k:.0%}"
    return text + (f", {counted(side.errors, 'error')}" if side.errors else "")


def tally(check: CheckResult, side: Tally) -> str:
    if side.mean is None:
        return "–"
    return f"{side.mean * side.trials:.0f}/{side.trials}" if check.kind == "bool" else f"{side.mean:.3g}"


def moves(case: CaseResult) -> list[tuple[str, str]]:
    """Each check that this case won or lost, as the run's counts of better and worse cases have it."""
    return [("better" if check.moved > 0 else "worse", check.name) for check in case.checks if check.moved]


def check_row(check: CheckSummary) -> list[str]:
    """Under CHECK_COLUMNS."""
    change = figure(check, check.difference, signed=True)
    if check.interval and check.interval[0] != check.interval[1]:
        change += f" ({' to '.join(figure(check, end, signed=True) for end in check.interval)})"
    if check.kind == "label":
        change = "; ".join(f"{was} → {now}: {cases}" for was, now, cases in check.transitions if was != now) or "none"
    sides = [estimate(check, side) for side in (check.baseline, check.candidate)]
    return [check.name, *sides, change, str(check.wins), str(check.losses), figure(check, check.detectable_drop)]


CHECK_COLUMNS = ["Check", "Baseline", "Candidate", "Change (95%)", "Better", "Worse", "Detectable drop"]
VARIANT_COLUMNS = ["Variant", "Verdict", "Better", "Worse", "Unjudged", "Tokens", "Cost", "Time"]


def variant_row(run: Run) -> list[str]:
    header, totals = run.header, run.header.candidate_totals
    counts = [str(header.counts.get(change, 0)) for change in ("improved", "regressed", "unjudged")]
    spent = [tokens(totals.usage), dollars(totals.cost), duration(totals.seconds)]
    return [header.variant or header.id, header.verdict, *counts, *spent]


def spending(baseline: SideTotals, candidate: SideTotals) -> str:
    if baseline.usage.input_tokens is None and candidate.usage.input_tokens is None:
        return "No tokens were counted."
    text = f"Tokens {tokens(baseline.usage)} → {tokens(candidate.usage)}"
    is_priced = baseline.cost is not None or candidate.cost is not None
    return f"{text} · cost {dollars(baseline.cost)} → {dollars(candidate.cost)}" if is_priced else text


def remarks(run: Run) -> list[str]:
    """What a reader must know about how the cases were replayed."""
    replays: list[Replay] = [replay for case in run.cases if (replay := case.candidate_replay)]
    routes = [call.route for replay in replays for call in replay.session.tool_calls if call.route]
    calls = run.header.model_calls
    said = [f"Model calls: {calls.recorded} recorded, {calls.live} live."]
    said += [f"Fence: {fence}." for fence in dict.fromkeys(replay.fence for replay in replays) if fence]
    if routes:
        ways = ", ".join(f"{routes.count(route)} by {route}" for route in dict.fromkeys(routes))
        said.append(f"Tool calls: {ways}. {LIMITS}" + (f" {BOUNDARY_LIMITS}" if "boundary" in routes else ""))
    said = [" ".join(said)]
    said += [
        f"Went live at {why}." if why.startswith("step") else f"Went live, since {why}." for why in _first_live(replays)
    ]
    if unchecked := dict.fromkeys(path.split(":")[0] for replay in replays for path in replay.unchecked):
        said.append(f"Unchecked, since spans can't show what a request left out: {brief(', '.join(unchecked), 200)}.")
    if unused := sum(len(replay.unused) for replay in replays):
        said.append(f"{counted(unused, 'recorded tool result')} went unused.")
    blocked = {each.address: each.remedy for replay in replays for each in replay.blocked_connections}
    said += [f"The fence blocked {address}. {remedy}" for address, remedy in blocked.items()]
    return said + list(dict.fromkeys([*run.header.notes, *(note for replay in replays for note in replay.notes)]))


def _first_live(replays: list[Replay]) -> list[str]:
    return list(dict.fromkeys(replay.went_live for replay in replays if replay.went_live))[:3]
