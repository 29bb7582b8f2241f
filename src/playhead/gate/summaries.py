"""Scoring each side of a run as a whole."""

from playhead.evaluate import ScoredCase
from playhead.gate.baseline_file import Baseline
from playhead.gate.bench import Bench
from playhead.session.model import Session
from playhead.session.runs import CaseResult, Run, Trial
from playhead.session.scores import Score


async def summarise(bench: Bench, run: Run, promoted: Baseline | None) -> None:
    header = run.header
    cases = sorted((case for case in run.cases if case.id in bench.cases), key=lambda case: case.id)
    if not bench.panel.summaries or header.shard:
        return
    header.candidate_summaries = await score_side(bench, [(case, case.candidate) for case in cases])
    if promoted and promoted.cohort.digest == header.cohort.digest:
        header.baseline_summaries = promoted.summaries
    elif promoted:
        header.notes.append("The cohort has changed since promotion, so the summary evaluators have no baseline.")
    elif all(case.baseline for case in cases):
        header.baseline_summaries = await score_side(bench, [(case, case.baseline) for case in cases])


async def score_side(bench: Bench, side: list[tuple[CaseResult, list[Trial]]]) -> list[Score]:
    scored = [_scored(bench, result, trials[0] if trials else Trial(status="unjudged")) for result, trials in side]
    return bench.scrubber.value(await bench.panel.summarise(scored))


def _scored(bench: Bench, result: CaseResult, trial: Trial) -> ScoredCase:
    case = bench.cases[result.id]
    session = trial.replay.session if trial.replay else Session(id=case.session.id, agent=case.session.agent)
    reference = bench.scrubber.value(case.reference)
    return ScoredCase(id=case.id, session=session, status=trial.status, reference=reference, scores=trial.scores)
