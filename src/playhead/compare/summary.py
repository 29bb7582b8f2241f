"""The figures of a whole run. Every case is in every denominator, whatever became of it."""

from collections import Counter
from math import comb
from statistics import fmean

from playhead.compare import exact
from playhead.compare.cases import Weighed
from playhead.compare.checks import Check, Kind, Series
from playhead.session.runs import CaseResult, CheckSummary, Estimate, SideTotals, Trial

Moves = dict[tuple[str, str], int]  # by case and check: 1 for a win, -1 for a loss


def summarise_checks(cases: list[Weighed]) -> tuple[list[CheckSummary], Moves]:
    moves: Moves = {}
    found: dict[tuple[str, Kind], list[tuple[CaseResult, Check]]] = {}
    for weighed in cases:
        for check in weighed.checks:
            found.setdefault((check.name, check.kind), []).append((weighed.case, check))
    summaries = [_summary(checks, len(cases), moves) for checks in found.values()]
    return summaries + _transitions([item.case for item in cases]), moves


def _summary(found: list[tuple[CaseResult, Check]], size: int, moves: Moves) -> CheckSummary:
    checks = [check for _, check in found]
    first = checks[0]
    summary = CheckSummary(name=first.name, kind=first.kind, noisy=any(check.candidate.noisy for check in checks))
    summary.k = _common_trials([check.candidate for check in checks])
    their_k = _common_trials([check.baseline for check in checks])
    summary.candidate = _estimate([(case.candidate, check.candidate) for case, check in found], first, size, summary.k)
    if any(check.baseline.version is not None for check in checks):
        summary.baseline = _estimate([(case.baseline, check.baseline) for case, check in found], first, size, summary.k)
    pairs = [(check.baseline.values(their_k), check.candidate.values(summary.k)) for check in checks]
    paired = zip((case.id for case, _ in found), pairs, strict=True)
    by_case = {name: fmean(ours) - fmean(theirs) for name, (theirs, ours) in paired if theirs and ours}
    if gains := list(by_case.values()):
        ways = [
            int(exact.exceeds(gain, first.tolerance)) - int(exact.exceeds(-gain, first.tolerance)) for gain in gains
        ]
        moves |= {(name, first.name): way for name, way in zip(by_case, ways, strict=True)}
        summary.wins, summary.losses = ways.count(1), ways.count(-1)
        summary.difference = first.sign * fmean(gains)
        if not summary.noisy:
            summary.interval = (summary.difference, summary.difference)
            summary.detectable_drop = 1 / size if first.kind == "bool" else first.tolerance
        elif first.kind == "bool":
            summary.interval = exact.rate_difference_interval(gains, summary.k)
        else:
            summary.interval = exact.mean_interval([first.sign * gain for gain in gains])
    return summary


def _common_trials(side: list[Series]) -> int:
    """Trials beyond those that every case has were drawn because a case looked bad, and would bias the figures."""
    return min((len(series.draws) for series in side if series.noisy), default=1)


def _estimate(side: list[tuple[list[Trial], Series]], check: Check, size: int, k: int) -> Estimate:
    common = _common_trials([series for _, series in side])
    sound = sum(
        bool(series.values(common)) and all(trial.status in ("completed", "diverged") for trial in trials[:common])
        for trials, series in side
    )
    if check.kind == "number":
        means = [check.sign * fmean(values) for _, series in side if (values := series.values(common))]
        mean = fmean(means) if means else None
        return Estimate(cases=size, mean=mean, interval=exact.mean_interval(means), errors=size - len(means))
    draws = [[draw or 0.0 for draw in series.draws[:common]] for _, series in side if series.draws]
    rates = [fmean(passes) for passes in draws] + [0.0] * (size - len(draws))
    return Estimate(
        cases=size,
        mean=fmean(rates),
        interval=exact.rate_interval(rates) if any(series.noisy for _, series in side) else None,
        errors=size - sound,
        pass_k=sum(_pass_k(passes, min(k, len(passes))) for passes in draws) / size,
    )


def _pass_k(passes: list[float], k: int) -> float:
    return comb(int(sum(passes)), k) / comb(len(passes), k)


def _transitions(cases: list[CaseResult]) -> list[CheckSummary]:
    sides = [(_labels(case.baseline), _labels(case.candidate)) for case in cases]
    summaries = []
    for name in dict.fromkeys(name for theirs, ours in sides for name in ours | theirs):
        moves = Counter((theirs.get(name), ours.get(name)) for theirs, ours in sides)
        transitions = [(before, after, count) for (before, after), count in moves.most_common()]
        summaries.append(CheckSummary(name=f"{name} (label)", kind="label", transitions=transitions))
    return summaries


def _labels(trials: list[Trial]) -> dict[str, str]:
    scores = trials[0].scores if trials else []
    return {score.name: str(score.value) for score in scores if score.kind == "label" and not score.error}


def side_totals(sides: list[list[Trial]]) -> SideTotals:
    totals = SideTotals()
    for replay in (trial.replay for trials in sides for trial in trials if trial.replay):
        totals.replays += replay.seconds > 0  # a recording or a promoted session took no replay
        totals.model_calls.recorded += replay.recorded_model_calls
        totals.model_calls.live += replay.live_model_calls
    firsts = [trials[0].replay for trials in sides if trials and trials[0].replay]
    for replay in firsts:
        totals.usage += replay.session.usage
    costs = [replay.session.cost for replay in firsts if replay.session.cost is not None]
    totals.cost = sum(costs) if costs else None
    totals.seconds = sum(replay.seconds for replay in firsts) or None
    return totals
