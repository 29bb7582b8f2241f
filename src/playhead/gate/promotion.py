"""Making a run the baseline. Only the command line may call this: it is how a person accepts a change."""

from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from playhead.compare.cases import unscored
from playhead.experiment.file import Experiment
from playhead.gate.baseline_file import FORMAT, Baseline, PromotedCase, baseline_path, find_baseline, write_baseline
from playhead.gate.bench import Bench, open_bench
from playhead.gate.inputs import load_cohort
from playhead.gate.provenance import digest, what_moved
from playhead.gate.sampling import Sampler
from playhead.gate.tasks import for_each
from playhead.session.errors import PlayheadError, UsageError
from playhead.session.runs import CaseResult, Run
from playhead.upstream import shared_spend

if TYPE_CHECKING:
    from playhead.store import Store


@dataclass
class Promotion:
    path: Path
    baseline: Baseline
    written: bool  # False where the file already said all this
    notes: list[str] = field(default_factory=list)


async def promote(
    run: Run,
    experiment: Experiment,
    store: "Store | None",
    *,
    accept_changes: bool,
    live: bool,
    progress: Callable[[int, int], None],
) -> Promotion:
    """`live` adds live trials to cases that the run answered from the recording, where a model can be reached."""
    cases = _promotable(run, accept_changes)
    previous, path = find_baseline(experiment), baseline_path(experiment)
    kept: dict[str, PromotedCase] = {}
    with shared_spend():
        async with open_bench(experiment, load_cohort(experiment, store), store) as bench, AsyncExitStack() as stack:
            sampler = Sampler(bench, run.header, previous, stack, _moved(bench, run), live)

            async def sample(case: CaseResult) -> None:
                kept[case.id] = await sampler.sample(case)
                progress(len(kept), len(cases))

            await for_each(cases, sample, bench.concurrency)
    baseline = _baseline(run, {name: sampler.finish(kept[name]) for name in sorted(kept)})
    if previous and _identity(previous) == baseline.id:
        return Promotion(path, previous, False, sampler.notes)
    baseline.replaces = previous.id if previous else None
    write_baseline(path, baseline)
    return Promotion(path, baseline, True, sampler.notes)


def _promotable(run: Run, accept_changes: bool) -> list[CaseResult]:
    header = run.header
    refusal = f"Run {header.id} can't be promoted"
    if header.shard:
        raise UsageError(f"{refusal}: it is one shard. Join the shards with `playhead runs merge`.")
    if not header.finished:
        raise PlayheadError(f"{refusal}: it did not finish. Continue it with `playhead run --resume {header.id}`.")
    # A case without a digest is one that only the old baseline holds.
    cases = [case for case in run.cases if case.digest]
    if len(cases) < header.cohort.size:
        raise PlayheadError(f"{refusal}: {header.cohort.size - len(cases)} of its cases are unjudged, never replayed.")
    for case in cases:
        if why := unscored(case.candidate, "candidate", header.scores_cases) if case.candidate else "It has no trial.":
            raise PlayheadError(f"{refusal}: case {case.id} is unjudged. {why} Fix that, and run it again.")
    if not any(trial.status == "completed" for case in cases for trial in case.candidate):
        raise PlayheadError(f"{refusal}: no case completed, so there is nothing to hold later runs to.")
    if broken := next((score for score in header.candidate_summaries if score.error), None):
        raise PlayheadError(f"{refusal}: {broken.name} left it unjudged: {broken.error}")
    doubtful = next((case for case in run.cases if case.change == "unjudged"), None)
    if (doubtful or header.verdict == "unjudged") and not accept_changes:
        why = f"case {doubtful.id} is unjudged. {doubtful.reason}" if doubtful else f"it is unjudged. {header.reason}"
        remedy = "" if "--accept-changes" in why else " If the change is meant, add --accept-changes."
        raise PlayheadError(f"{refusal}: {why}{remedy}")
    return cases


def _moved(bench: Bench, run: Run) -> str | None:
    variant = run.header.variant
    if variant is not None and variant not in bench.experiment.variants:
        return "the experiment's variants"
    return what_moved(run.header, bench.header(variant))


def _baseline(run: Run, cases: dict[str, PromotedCase]) -> Baseline:
    header = run.header
    replays = (case.candidate[0].replay for case in run.cases if case.candidate)
    calls = (call for replay in replays if replay for call in replay.session.model_calls)
    prompts = sorted({call.request.system for call in calls if call.request.system})
    gating = (score for score in header.candidate_summaries if score.passed is not None or score.better)
    baseline = Baseline(
        format=FORMAT,
        commit=header.commit,
        dirty=header.dirty,
        configuration=header.configuration_digest,
        cohort=header.cohort,
        evaluators=dict(sorted(header.evaluators.items())),
        prompts=[prompt.split("\n") for prompt in prompts],
        summaries=[replace(score, details={}) for score in gating],
        cases=cases,
    )
    return replace(baseline, id=_identity(baseline))


def _identity(baseline: Baseline) -> str:
    """Without the commit, or committing the file would itself call for a new one."""
    return digest(msgspec.to_builtins(replace(baseline, id="", replaces=None, commit=None, dirty=False)))[:12]
