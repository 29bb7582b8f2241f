"""One check on one case: what its trials show, and whether more of them could show something else.

A case that looks worse climbs a ladder of trial counts, and steps off as soon as it stops looking worse. It is tested
only at fixed rungs, against a level that is split among all cases, checks and rungs. Stepping off early can only
forgo a test, so the choice of what to repeat never adds false alarms.
"""

from dataclasses import dataclass
from statistics import fmean

from playhead.compare import exact
from playhead.compare.checks import COMPLETES, Check, Series
from playhead.session.runs import Change, Rules

_RUNGS = (2, 3, 5, 8, 14)
_FIRST_TEST = 8  # fewer trials a side can't reach a corrected level
_TRUSTED = 3  # with fewer trials, a failing baseline may only have been unlucky
_SUSPECT = 0.5  # in dominance: for passes, a gap of fifty points
_PERSISTENT = 0.6
_STANDS_OUT = 1.5  # times the cohort's noise, for a number's first trials
_IMPROVED = 0.01  # uncorrected, since it never changes the verdict

GET_A_BASELINE = (
    "One recorded draw can't convict a live model. To get a live baseline, run the agent as it was and "
    "`playhead promote` that run with the model's key set; or, with nothing promoted, name that agent in `baseline:`."
)


@dataclass(slots=True)
class Finding:
    change: Change = "same"
    reason: str = ""
    p_value: float | None = None
    wanted: tuple[int, int] = (0, 0)  # trials of the candidate and of the baseline, in all


def weigh(check: Check, rules: Rules, level: float, noise: float) -> Finding:
    """`level` is this check's share of the false alarms, and `noise` how much its numbers move across the cohort."""
    ours, theirs = check.candidate, check.baseline
    if check.judged_alike or not (ours.values() and theirs.values()):
        return Finding()
    if not (ours.noisy or theirs.noisy):
        return _flip(check)
    finding = _repeated(check, rules, level, noise) if ours.noisy else _fixed_against_noisy(check)
    least = rules.trials * ours.noisy, rules.trials * check.baseline_grows
    finding.wanted = max(finding.wanted[0], least[0]), max(finding.wanted[1], least[1])
    return finding


def _flip(check: Check) -> Finding:
    drop = check.baseline.values()[0] - check.candidate.values()[0]
    if exact.exceeds(drop, check.tolerance):
        return Finding("regressed", describe(check))
    return Finding("improved", describe(check)) if exact.exceeds(-drop, check.tolerance) else Finding()


def _fixed_against_noisy(check: Check) -> Finding:
    ours, theirs = check.candidate.values(), check.baseline.values()
    drop = exact.dominance(theirs, ours, check.tolerance)
    doubtful = ours == [0.0] if check.kind == "bool" else drop > 0
    wanted = (0, _FIRST_TEST if doubtful and check.baseline_grows else 0)
    if drop <= _SUSPECT:
        return Finding(wanted=wanted)
    if check.name == COMPLETES or not check.candidate.recorded:
        return Finding("regressed", describe(check), wanted=wanted)
    remedy = "The candidate's one recorded draw can't be weighed against live trials. Set `model: live`."
    return Finding("unjudged", f"{describe(check)} {remedy}", wanted=wanted)


def _repeated(check: Check, rules: Rules, level: float, noise: float) -> Finding:
    drawn = len(check.candidate.draws)
    tests = [rung for rung in _rungs(rules) if rung >= _FIRST_TEST]
    drop = exact.dominance(check.baseline.values(), check.candidate.values(), check.tolerance)
    p_value = min((_p_value(check, rung) for rung in tests if rung <= drawn and drop > 0), default=None)
    alone = rests_on_recording(check)
    if p_value is not None and p_value <= level / len(tests) and not alone:
        return Finding("regressed", describe(check), p_value)
    if drawn >= rules.max_trials:
        if drop > _PERSISTENT:
            remedy = GET_A_BASELINE if alone else "The drop persists, short of proof. Raise `gate.max_trials`."
            return Finding("unjudged", f"{describe(check)} {remedy}", p_value)
    elif _looks_worse(check, drop, noise if drawn <= rules.trials else 0.0):
        remedy = GET_A_BASELINE if alone else f"That is too few trials to tell. Set `gate.trials` to {tests[-2]}."
        # This stands only where the wanted trials can't be had: in an interrupted run, or between two stored ones.
        change: Change = "unjudged" if drop > _SUSPECT else "same"
        return Finding(change, f"{describe(check)} {remedy}" * (drop > _SUSPECT), p_value, _next_rung(check, rules))
    return _improvement(check, rules, noise) if drop < 0 else Finding(p_value=p_value)


def rests_on_recording(check: Check) -> bool:
    """Whether a live candidate faces a single recorded draw, however often a judge has scored that."""
    return check.baseline.recorded and not check.candidate.recorded and check.candidate.noisy


def _looks_worse(check: Check, drop: float, noise: float) -> bool:
    ours, theirs = check.candidate.values(), check.baseline.values()
    if check.kind == "number":
        return drop > _SUSPECT and exact.exceeds(fmean(theirs) - fmean(ours), check.tolerance + _STANDS_OUT * noise)
    if check.baseline_grows and len(theirs) < _TRUSTED:
        return fmean(ours) < 1 - _SUSPECT
    return drop > _SUSPECT or (drop > 0 and not any(ours))


def _improvement(check: Check, rules: Rules, noise: float) -> Finding:
    """Followed only while every trial of the candidate beats every one of the baseline."""
    ours, theirs = check.candidate.values(), check.baseline.values()
    drawn = len(check.candidate.draws)
    if drawn >= _TRUSTED and _test(check, ours, theirs) <= _IMPROVED:
        return Finding("improved", describe(check))
    margin = check.tolerance + (_STANDS_OUT * noise if drawn <= rules.trials else 0.0)
    if drawn < _FIRST_TEST and exact.exceeds(min(ours) - max(theirs), margin):
        rung = next(rung for rung in _rungs(rules) if rung > drawn)
        return Finding(wanted=(rung, rung * check.baseline_grows))
    return Finding()


def _rungs(rules: Rules) -> list[int]:
    return [*(rung for rung in _RUNGS if rung < rules.max_trials), rules.max_trials]


def _next_rung(check: Check, rules: Rules) -> tuple[int, int]:
    rung = next(rung for rung in _rungs(rules) if rung > len(check.candidate.draws))
    # Most failures are bad luck, which one more trial of the candidate alone clears.
    needs_baseline = check.baseline_grows and (check.kind == "number" or rung >= _TRUSTED)
    return rung, rung * needs_baseline


def _p_value(check: Check, rung: int) -> float:
    theirs = check.baseline.values(rung if check.baseline_grows else None)
    return _test(check, theirs, check.candidate.values(rung))


def _test(check: Check, better: list[float], worse: list[float]) -> float:
    if not (better and worse):
        return 1.0
    if not check.baseline.noisy:
        return exact.sign_p(better, worse, check.tolerance)
    return exact.rates_p([(better, worse)]) if check.kind == "bool" else exact.ranks_p(better, worse, check.tolerance)


def describe(check: Check) -> str:
    ours, theirs = check.candidate, check.baseline
    why = f" {ours.explanation.strip().rstrip('.')}." if ours.explanation else ""
    if check.name == COMPLETES and not (ours.noisy or theirs.noisy):
        return why.strip() or ("Now completes." if all(ours.draws) else "Did not complete.")
    subject = "" if check.name == COMPLETES else f"{check.name} "
    against = f"; the baseline {_shown(check, theirs)}" if theirs.values() else ""
    sentence = f"{subject}{_shown(check, ours)}{against}."
    return f"{why.strip()} It {sentence}" if why and not subject else (sentence if subject else f"It {sentence}") + why


def _shown(check: Check, series: Series) -> str:
    values = series.values()
    if check.kind == "number":
        mean = f"{check.sign * fmean(values):.4g}"
        return f"averaged {mean} over {len(values)} trials" if len(values) > 1 else f"scored {mean}"
    passed, failed = ("completed", "did not complete") if check.name == COMPLETES else ("passed", "failed")
    if len(values) > 1:
        return f"{passed} {int(sum(values))} of {len(values)} trials"
    return passed if all(values) else failed
