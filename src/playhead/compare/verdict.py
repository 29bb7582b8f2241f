"""The two decisions: which trials to draw next, and what the trials drawn so far add up to.

Half of the false alarms allowed go to the cases one by one, and half to the cohort as a whole.
"""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from playhead.compare import exact
from playhead.compare.cases import WORST_FIRST, Weighed, is_broken, judge_case, weigh_case
from playhead.compare.checks import checks_of
from playhead.compare.cohort import Sampled, count_rivals, detectable_drop, noise_of, sampled_checks, weigh_cohort
from playhead.compare.evidence import Finding
from playhead.compare.summary import side_totals, summarise_checks
from playhead.session.runs import CaseResult, CheckSummary, Run, RunHeader, Verdict


def next_trials(run: Run) -> dict[str, tuple[int, int]]:
    """For each case that needs more, the trials that its candidate and its baseline should have in all."""
    weighed, samples = _weigh(run)
    wanted = {item.case.id: item.wanted for item in weighed if item.wanted}
    if wanted or any(item.regressed for item in weighed):
        return wanted
    findings = [_across(run.header, sampled, samples) for sampled in samples]
    if any(finding.change == "regressed" for finding in findings):
        return {}
    looks = [(finding.wanted[0], sampled) for finding, sampled in zip(findings, samples, strict=True)]
    look_for = {id(check): look for look, sampled in looks if look for check in sampled.checks}
    for item in weighed:
        ours = max(look_for.get(id(check), 0) for check in item.checks)
        theirs = max(look_for.get(id(check), 0) * check.baseline_grows for check in item.checks)
        if ours > len(item.case.candidate) or theirs > len(item.case.baseline):
            wanted[item.case.id] = ours, theirs
    return wanted


def judge(run: Run) -> Run:
    """Work out every result afresh from the trials, so that a run can be judged again after a merge."""
    weighed, samples = _weigh(run)
    cases = sorted((judge_case(item, run.header.scores_cases) for item in weighed), key=_worst_first)
    summaries, moves = summarise_checks(weighed)
    for case in cases:
        for check in case.checks:
            check.moved = moves.get((case.id, check.name), 0)
    counts = Counter(case.change for case in cases)
    header = replace(
        run.header,
        counts={change: counts[change] for change in WORST_FIRST},
        checks=_with_cohort_tests(summaries, run.header, samples),
        candidate_totals=side_totals([case.candidate for case in cases]),
        baseline_totals=side_totals([case.baseline for case in cases]),
    )
    header.model_calls = header.candidate_totals.model_calls
    header.verdict, header.reason = _verdict(header, cases)
    return Run(header, cases)


def _weigh(run: Run) -> tuple[list[Weighed], list[Sampled]]:
    rules = run.header.rules
    checks = [checks_of(case) for case in run.cases]
    samples = sampled_checks([own for case, own in zip(run.cases, checks, strict=True) if not is_broken(case)])
    # Shards would each measure another noise than their merge, which would then want trials that none drew.
    noise = {sampled.name: noise_of(sampled, rules) for sampled in samples if rules.follow_up}
    level = rules.false_alarms / 2 / max(1, run.header.cohort.size, len(run.cases))
    weighed = [weigh_case(case, own, rules, level, noise) for case, own in zip(run.cases, checks, strict=True)]
    return weighed, [] if run.header.shard else samples


def _across(header: RunHeader, sampled: Sampled, samples: list[Sampled]) -> Finding:
    return weigh_cohort(sampled, samples, header.rules, header.rules.false_alarms / 2)


def _with_cohort_tests(summaries: list[CheckSummary], header: RunHeader, samples: list[Sampled]) -> list[CheckSummary]:
    by_name = {(summary.name, summary.kind): summary for summary in summaries}
    rules = header.rules
    for sampled in samples:
        summary, finding = by_name[sampled.name, sampled.kind], _across(header, sampled, samples)
        summary.change, summary.reason, summary.p_value = finding.change, finding.reason, finding.p_value
        rivals = count_rivals(samples, rules.trials)
        summary.detectable_drop = detectable_drop(sampled, rules, rules.false_alarms / 2, rivals)
    return summaries


def _worst_first(case: CaseResult) -> tuple[int, bool, float, str]:
    failing = sum(1 - (check.candidate.mean or 0) for check in case.checks if check.kind == "bool")
    return WORST_FIRST.index(case.change), case.status == "completed", -failing, case.id


def _verdict(header: RunHeader, cases: list[CaseResult]) -> tuple[Verdict, str]:
    findings = [*_case_findings(header, cases), *run_findings(header, cases)]
    for verdict in ("regressed", "unjudged"):
        if reasons := [finding.reason for finding in findings if finding.change == verdict]:
            return verdict, " ".join(reasons)
    improved = f", and {header.counts['improved']} improved" if header.counts["improved"] else ""
    return "passed", f"Nothing got worse in {len(cases)} case{'s' * (len(cases) != 1)}{improved}."


def _case_findings(header: RunHeader, cases: list[CaseResult]) -> Iterator[Finding]:
    total = f"{len(cases)} case{'s' * (len(cases) != 1)}"
    if count := header.counts["regressed"]:
        yield Finding("regressed", f"{count} of {total} got worse.")
    if count := header.counts["unjudged"]:
        yield Finding("unjudged", f"{count} of {total} could not be judged.")


def run_findings(header: RunHeader, cases: list[CaseResult]) -> Iterator[Finding]:
    """What counts against the run, though no single case is to blame."""
    if not header.finished:
        yield Finding("unjudged", f"The run did not finish. Continue it with `playhead run --resume {header.id}`.")
    if header.shard:
        return
    if not cases:
        yield Finding("unjudged", "The cohort has no cases, so nothing was judged.")
    elif not header.counts["unjudged"] and not any(t.status == "completed" for case in cases for t in case.candidate):
        yield Finding("unjudged", "No case completed, so nothing was judged.")
    yield from (Finding(check.change, check.reason) for check in header.checks if check.change != "same")
    if header.finished:
        yield from _summary_findings(header)


def _summary_findings(header: RunHeader) -> Iterator[Finding]:
    if header.summary_evaluators and not header.candidate_summaries:
        yield Finding("unjudged", f"The summary evaluators gave no result: {', '.join(header.summary_evaluators)}.")
    before = {score.name: score for score in header.baseline_summaries}
    for name in before.keys() - {score.name for score in header.candidate_summaries}:
        yield Finding("unjudged", f"{name} scored the baseline but not the candidate.")
    for ours in header.candidate_summaries:
        theirs = before.get(ours.name)
        if ours.error:
            yield Finding("unjudged", f"{ours.name} could not judge the run: {ours.error}")
        elif ours.passed is False:
            yield Finding("regressed", f"{ours.name} failed for the run as a whole. {ours.explanation or ''}".strip())
        elif theirs and theirs.version != ours.version:
            yield Finding("unjudged", f"The evaluator {ours.name} has changed since the baseline was scored.")
        elif ours.better and theirs and isinstance(ours.value, int | float) and isinstance(theirs.value, int | float):
            drop = theirs.value - ours.value if ours.better == "higher" else ours.value - theirs.value
            moved = f"{ours.name} went from {theirs.value:.4g} to {ours.value:.4g}."
            if exact.exceeds(drop, ours.tolerance):
                noisy = ours.noisy or any(check.noisy for check in header.checks)
                remedy = "One live draw can't convict: give it a `tolerance` that covers its noise."
                yield Finding("unjudged", f"{moved} {remedy}") if noisy else Finding("regressed", moved)
