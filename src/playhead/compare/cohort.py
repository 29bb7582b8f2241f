"""One check across the cohort: a drop that is spread over many cases, too slight to convict any one of them.

Tests read only the first trials of every case, since later ones were drawn because of how a case looked.
"""

from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist, fmean, quantiles, stdev

from playhead.compare import exact
from playhead.compare.checks import Check, Kind
from playhead.compare.evidence import GET_A_BASELINE, Finding, rests_on_recording
from playhead.session.runs import Rules

_HINT = 0.12  # the share of unchanged runs whose cohort gets a second look
_POWER = 0.8
_FEW_CASES = 12  # too few to tell the cohort's noise from its changes
_NORMAL = NormalDist()

Strata = list[tuple[list[float], list[float]]]  # each case's values: the baseline's, and the candidate's


@dataclass
class Sampled:
    """A check in each of the cases where the candidate's result is left to chance."""

    name: str
    kind: Kind
    checks: list[Check]

    def looks(self, rules: Rules) -> list[int]:
        """The planned numbers of trials that every case has reached."""
        ours = min(len(check.candidate.draws) for check in self.checks)
        theirs = min((len(check.baseline.draws) for check in self.checks if check.baseline_grows), default=ours)
        return [look for look in planned_looks(rules) if look <= min(ours, theirs)]

    def baseline_trials(self, look: int) -> int:
        stored = (check.baseline for check in self.checks if check.baseline.noisy and not check.baseline_grows)
        growing = any(check.baseline_grows for check in self.checks)
        return min((len(series.draws) for series in stored), default=look if growing else 1)

    def strata(self, look: int) -> Strata:
        stored = self.baseline_trials(look)
        pairs = (
            (check.baseline.values(look if check.baseline_grows else stored), check.candidate.values(look))
            for check in self.checks
        )
        return [(theirs, ours) for theirs, ours in pairs if theirs and ours]

    def drops(self, look: int) -> list[float]:
        return [fmean(theirs) - fmean(ours) for theirs, ours in self.strata(look)]

    @property
    def tolerance(self) -> float:
        return self.checks[0].tolerance

    def p_value(self, look: int) -> float:
        if self.kind == "bool":
            return exact.rates_p(self.strata(look))
        return exact.means_p([drop - self.tolerance for drop in self.drops(look)])

    def varies(self, look: int) -> bool:
        return any(len({*theirs, *ours}) > 1 for theirs, ours in self.strata(look))


def planned_looks(rules: Rules) -> list[int]:
    more = (2 * rules.trials + 1, 4 * rules.trials + 2) if rules.follow_up else ()
    return sorted({min(look, rules.max_trials) for look in (rules.trials, *more)})


def sampled_checks(cases: list[list[Check]]) -> list[Sampled]:
    found: dict[tuple[str, Kind], list[Check]] = {}
    for checks in cases:
        for check in checks:
            ours, theirs = check.candidate, check.baseline
            comparable = theirs.draws and not (ours.error or theirs.error) and ours.version == theirs.version
            if ours.noisy and comparable and not check.judged_alike:
                found.setdefault((check.name, check.kind), []).append(check)
    return [Sampled(name, kind, checks) for (name, kind), checks in found.items()]


def noise_of(sampled: Sampled, rules: Rules) -> float:
    """How far a number moves between the sides by chance. The lowest quartile holds even if most cases changed."""
    moves = [abs(drop) for drop in sampled.drops(rules.trials)] if sampled.kind == "number" else []
    return quantiles(moves)[0] / _NORMAL.inv_cdf(0.625) if len(moves) >= _FEW_CASES else 0.0


def count_rivals(samples: list[Sampled], look: int) -> int:
    """How many checks share the level. One that never varies can raise no alarm, so it takes no share (Tarone)."""
    return max(1, sum(sampled.varies(look) for sampled in samples))


def weigh_cohort(sampled: Sampled, samples: list[Sampled], rules: Rules, level: float) -> Finding:
    planned, reached = planned_looks(rules), sampled.looks(rules)
    p_value = None
    for look in reached:
        p_value = sampled.p_value(look)
        if p_value <= level / len(planned) / count_rivals(samples, look):
            return _conviction(sampled, look, p_value)
    if reached and reached != planned and _hints(sampled, reached[-1], count_rivals(samples, reached[-1])):
        return Finding(p_value=p_value, wanted=(planned[len(reached)],) * 2)
    return Finding(p_value=p_value)


def _conviction(sampled: Sampled, look: int, p_value: float) -> Finding:
    strata = sampled.strata(look)
    before, after = (sampled.checks[0].sign * fmean(fmean(pair[side]) for pair in strata) for side in (0, 1))
    moved = (
        f"fell from {before:.0%} to {after:.0%}" if sampled.kind == "bool" else f"went from {before:.4g} to {after:.4g}"
    )
    reason = f"Across the cohort, {sampled.name} {moved} (p = {p_value:.1g})."
    if any(map(rests_on_recording, sampled.checks)):
        return Finding("unjudged", f"{reason} {GET_A_BASELINE}", p_value)
    return Finding("regressed", reason, p_value)


def _hints(sampled: Sampled, look: int, rivals: int) -> bool:
    """A rough test is enough here, since it only decides whether to look again."""
    drops = [drop - sampled.tolerance for drop in sampled.drops(look)]
    return exact.exceeds(sum(drops), _NORMAL.inv_cdf(1 - _HINT / rivals) * sqrt(sum(drop**2 for drop in drops)))


def detectable_drop(sampled: Sampled, rules: Rules, level: float, rivals: int) -> float | None:
    """The smallest drop in every case that these settings catch four times in five, by a normal approximation."""
    first, last = (planned_looks(rules)[index] for index in (0, -1))
    strata, drops = sampled.strata(first), sampled.drops(first)
    if len(strata) < 2:
        return None
    rate = fmean(fmean(theirs) for theirs, _ in strata)
    variance = stdev(drops) ** 2 / (1 / first + 1 / sampled.baseline_trials(first))

    def chance(drop: float, look: int, p_value: float) -> float:
        theirs, ours = (variance, variance)
        if sampled.kind == "bool":
            theirs = ours = (rate - drop / 2) * (1 - rate + drop / 2)
        error = sqrt((theirs / sampled.baseline_trials(look) + ours / look) / len(strata))
        return _NORMAL.cdf(drop / error - _NORMAL.inv_cdf(1 - p_value)) if error else 1.0

    step = rate / 200 if sampled.kind == "bool" else sqrt(variance) / 50
    for drop in (step * count for count in range(1, 200)):
        hinted = chance(drop, first, _HINT / rivals) if first < last else 1.0
        if hinted * chance(drop, last, level / len(planned_looks(rules)) / rivals) >= _POWER:
            return drop + sampled.tolerance if step else None
    return None
