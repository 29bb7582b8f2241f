"""One case: its checks weighed, and the rules that hold whatever the statistics say."""

from dataclasses import dataclass

from msgspec.structs import replace

from playhead.compare.checks import COMPLETES, Check
from playhead.compare.evidence import Finding, describe, weigh
from playhead.compare.steps import what_changed
from playhead.session.runs import CaseResult, Change, CheckResult, Rules, Trial

WORST_FIRST: tuple[Change, ...] = ("regressed", "unjudged", "improved", "same")


@dataclass(slots=True)
class Weighed:
    case: CaseResult
    checks: list[Check]
    findings: list[Finding]  # one for each check

    @property
    def regressed(self) -> bool:
        return any(finding.change == "regressed" and not self._open(finding) for finding in self.findings)

    @property
    def wanted(self) -> tuple[int, int] | None:
        """How many trials each side should have, if that is more than it has."""
        wishes = [finding.wanted for finding in self.findings if self._open(finding)]
        if not wishes or self.regressed:
            return None
        return max(ours for ours, _ in wishes), max(theirs for _, theirs in wishes)

    def _open(self, finding: Finding) -> bool:
        return finding.wanted[0] > len(self.case.candidate) or finding.wanted[1] > len(self.case.baseline)


def is_broken(case: CaseResult) -> bool:
    return not case.candidate or any(trial.status == "unjudged" for trial in (*case.candidate, *case.baseline))


def weigh_case(case: CaseResult, checks: list[Check], rules: Rules, level: float, noise: dict[str, float]) -> Weighed:
    findings = []
    for check in checks:
        if check.candidate.hard_failure:
            findings.append(Finding("regressed", f"{describe(check)} It is a hard rule."))
        elif is_broken(case):
            findings.append(Finding("unjudged"))
        else:
            finding = _incomparable(case, check, rules)
            findings.append(finding or weigh(check, rules, level / len(checks), noise.get(check.name, 0.0)))
    return Weighed(case, checks, findings)


def _incomparable(case: CaseResult, check: Check, rules: Rules) -> Finding | None:
    ours, theirs = check.candidate, check.baseline
    failing = check.kind == "bool" and 0.0 in ours.draws
    stored = case.against in ("promoted", "run")
    new_check = stored and theirs.version is None and any(trial.status == "completed" for trial in case.baseline)
    if ours.version is None and ours.error:
        remedy = " If you removed its evaluator, promote this run with --accept-changes." * stored
        return Finding("unjudged", f"{check.name} scored the baseline but not the candidate.{remedy}")
    if failing and case.against == "new":
        return Finding("regressed", f"{describe(check)} The baseline doesn't hold this case.")
    if failing and (case.against == "none" or new_check):
        return Finding("regressed", f"{describe(check)} With no baseline for it, any failure counts.")
    if ours.error:
        return Finding("unjudged", f"{check.name} could not judge the candidate: {ours.error}")
    if theirs.version is None and check.kind == "bool" and not failing:
        return Finding(wanted=(rules.trials * ours.noisy, 0))
    if check.kind == "number" and (new_check or not case.baseline):
        return Finding("unjudged", f"{check.name} has no baseline. Promote this run with --accept-changes.")
    if theirs.error:
        return Finding("unjudged", f"{check.name} could not judge the baseline: {theirs.error}")
    if None not in (ours.version, theirs.version) and ours.version != theirs.version:
        remedy = "Promote this run with --accept-changes."
        return Finding("unjudged", f"The evaluator {check.name} has changed since the baseline was scored. {remedy}")
    if check.name == COMPLETES and case.against == "recording" and not failing:
        # A replay ends, completed, where a crashed recording ends. That is no improvement.
        return Finding(wanted=(rules.trials * ours.noisy, 0))
    return None


def judge_case(weighed: Weighed, evaluators: bool) -> CaseResult:
    """`evaluators` says whether the experiment has any that score single cases."""
    case, checks = weighed.case, weighed.checks
    if not case.candidate:
        return replace(case, status="unjudged", change="unjudged", reason=case.reason or "It was not replayed.")
    broken = unscored(case.candidate, "candidate", evaluators)
    doubts = [broken, unscored(case.baseline, "baseline", False), _never_completed(case, checks[0])]
    if len(checks) == 1 and not any(doubts):
        doubts.append(_unchecked_change(case))
    findings = [Finding("unjudged", doubt) for doubt in doubts if doubt] + weighed.findings
    worst = min(findings, key=lambda finding: WORST_FIRST.index(finding.change))
    shown = _telling_trial(case.candidate, failing=True)
    replay = case.candidate[shown].replay or case.candidate[0].replay
    status = case.candidate[shown].status
    return replace(
        case,
        status="unjudged" if broken and worst.change != "regressed" else status,
        change=worst.change,
        reason=worst.reason or _still_failing(checks),
        outputs=replay.outputs if replay else [],
        misses=replay.misses if replay else [],
        checks=[_result(check, finding) for check, finding in zip(checks, weighed.findings, strict=True)],
        attempts=sum(trial.replay is not None for trial in case.candidate),
        shown=shown,
        baseline_shown=_telling_trial(case.baseline, failing=worst.change == "improved"),
    )


def unscored(trials: list[Trial], side: str, needs_scores: bool) -> str | None:
    """Why these trials can't be judged, whatever they are compared with."""
    for trial in trials:
        if trial.status == "unjudged":
            reason = (trial.replay and trial.replay.reason) or "It could not be replayed."
            return reason if side == "candidate" else f"The baseline could not be replayed. {reason}"
        if trial.status == "completed":
            if broken := next((score for score in trial.scores if score.error), None):
                return f"{broken.name} could not judge the {side}: {broken.error}"
            if needs_scores and not trial.scores:
                return "No evaluator gave a result."
    return None


def _never_completed(case: CaseResult, completes: Check) -> str | None:
    """Two sides that both fall short of their recording agree, but show nothing."""
    if case.recorded and case.against == "replay" and not any(completes.candidate.draws + completes.baseline.draws):
        return f"Neither side completes. {completes.candidate.explanation or ''}".strip()
    return None


def _unchecked_change(case: CaseResult) -> str | None:
    ours, theirs = (
        [trial.replay.session for trial in trials if trial.replay and trial.status == "completed"]
        for trials in (case.candidate, case.baseline)
    )
    if not case.baseline:
        return "There is neither an evaluator nor a baseline to judge it by. Add one under `evaluators:`."
    for session in ours:
        if changes := min((what_changed(other, session) for other in theirs), key=len, default=None):
            return f"The {' and '.join(changes)} changed, and no evaluator says if that is worse. Add `evaluators:`."
    return None


def _still_failing(checks: list[Check]) -> str:
    return next((describe(check) for check in checks if check.kind == "bool" and 0.0 in check.candidate.draws), "")


def _telling_trial(trials: list[Trial], failing: bool) -> int:
    """The first of the worst trials, or of the best."""

    def badness(index: int) -> tuple[bool, bool, int]:
        trial = trials[index]
        failures = sum(score.passed is False for score in trial.scores)
        return trial.status == "unjudged", trial.status != "completed", failures

    return (max if failing else min)(range(len(trials)), key=badness, default=0)


def _result(check: Check, finding: Finding) -> CheckResult:
    return CheckResult(
        name=check.name,
        kind=check.kind,
        change=finding.change,
        reason=finding.reason,
        baseline=check.tally(check.baseline),
        candidate=check.tally(check.candidate),
        p_value=finding.p_value,
    )
