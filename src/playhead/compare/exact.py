"""The tests and intervals. Each p-value is one-sided: small where the second sample is worse than the first.

SciPy takes most of a second to import, so each function imports it on use.
"""

from collections.abc import Iterable, Sequence
from functools import cache, reduce
from math import sqrt
from statistics import fmean, stdev

Sample = Sequence[float]

_ROUNDING = 1e-9


def exceeds(difference: float, tolerance: float) -> bool:
    return difference > tolerance + _ROUNDING


def dominance(better: Sample, worse: Sample, tolerance: float = 0.0) -> float:
    """How often a draw of `better` beats one of `worse`, less how often it loses. For passes, the gap in rates."""
    gaps = [first - second - tolerance for first in better for second in worse]
    return sum((gap > _ROUNDING) - (gap < -_ROUNDING) for gap in gaps) / len(gaps) if gaps else 0.0


def rates_p(strata: Iterable[tuple[Sample, Sample]]) -> float:
    """Fisher's exact test, over any number of cases. With one trial a side, it is McNemar's."""
    tables = [(len(first), len(second), int(sum(first) + sum(second)), int(sum(second))) for first, second in strata]
    tables = [table for table in tables if 0 < table[2] < table[0] + table[1]]
    if not tables:
        return 1.0
    from numpy import convolve

    chances = reduce(convolve, (_hypergeometric(*table[:3]) for table in tables))  # type: ignore[arg-type]
    return min(1.0, float(sum(chances[: sum(table[3] for table in tables) + 1])))


@cache
def _hypergeometric(others: int, trials: int, passes: int) -> list[float]:
    from scipy.stats import hypergeom

    return list(hypergeom.pmf(range(trials + 1), others + trials, passes, trials))


def ranks_p(better: Sample, worse: Sample, tolerance: float) -> float:
    from scipy.stats import mannwhitneyu

    shifted = [value + tolerance + _ROUNDING for value in worse]
    return float(mannwhitneyu(better, shifted, alternative="greater", method="exact").pvalue)


def sign_p(better: Sample, worse: Sample, tolerance: float) -> float:
    """For where one side is a constant."""
    from scipy.special import bdtrc

    beaten = [exceeds(first - second, tolerance) for first in better for second in worse]
    return float(bdtrc(sum(beaten) - 1, len(beaten), 0.5))


def means_p(drops: Sample) -> float:
    """The paired t-test, held to what that many signs could show: three equal drops prove little."""
    from scipy.special import stdtr

    if len(drops) < 2 or not exceeds(fmean(drops), 0):
        return 1.0
    error = stdev(drops) / sqrt(len(drops))
    floor: float = 0.5 ** sum(exceeds(drop, 0) for drop in drops)
    return max(floor, float(stdtr(len(drops) - 1, -fmean(drops) / error)) if error else 0.0)


def mean_interval(values: Sample) -> tuple[float, float] | None:
    """Student's, at 95%."""
    if len(values) < 2:
        return None
    from scipy.special import stdtrit

    margin = float(stdtrit(len(values) - 1, 0.975)) * stdev(values) / sqrt(len(values))
    return fmean(values) - margin, fmean(values) + margin


def rate_interval(rates: Sample) -> tuple[float, float]:
    """Clopper and Pearson's, at 95%. It counts cases, since the trials of one case go together."""
    from scipy.special import betaincinv

    passes, failures = sum(rates), len(rates) - sum(rates)
    low = float(betaincinv(passes, failures + 1, 0.025)) if passes else 0.0
    return low, float(betaincinv(passes + 1, failures, 0.975)) if failures else 1.0


def rate_difference_interval(differences: Sample, trials: int) -> tuple[float, float] | None:
    """With one win and one loss added, after Bonett and Price, so that a run without flips claims no certainty."""
    interval = mean_interval([*differences, 1 / trials, -1 / trials])
    observed = fmean(differences)
    return interval and (max(-1.0, min(observed, interval[0])), min(1.0, max(observed, interval[1])))
