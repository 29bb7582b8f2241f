"""An experiment, run to its verdict."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec.structs import replace

from playhead.compare.cases import is_broken
from playhead.compare.verdict import judge
from playhead.experiment.file import Experiment
from playhead.gate.baseline_file import Baseline, baseline_path, find_baseline
from playhead.gate.baselines import Baselines
from playhead.gate.bench import Bench, open_bench
from playhead.gate.drawing import Drawing
from playhead.gate.inputs import load_cohort
from playhead.gate.provenance import what_moved
from playhead.gate.saving import Saver
from playhead.gate.sides import candidate_of, variant_names
from playhead.gate.summaries import summarise
from playhead.runner.pool import shared_lessons
from playhead.session.cases import Cohort
from playhead.session.cohort_file import case_digest
from playhead.session.errors import UsageError
from playhead.session.runs import CaseResult, Run, RunHeader
from playhead.upstream import shared_spend

if TYPE_CHECKING:
    from playhead.store import Store

Progress = Callable[[RunHeader, int, int], None]  # the steps done, and those planned so far


@dataclass(frozen=True, kw_only=True)
class Options:
    name: str = ""
    variant: str | None = None  # by default every one
    shard: tuple[int, int] | None = None  # I of N, counted from 1
    resume: Run | None = None
    once: bool = False  # one replay of each case against its recording, whatever is promoted or overridden
    save: bool = True
    progress: Progress = lambda header, done, planned: None


async def run_experiment(
    experiment: Experiment, store: "Store | None", options: Options | None = None, cohort: Cohort | None = None
) -> list[Run]:
    """One run for each variant, or a single one. `cohort` takes the place of the one that the experiment names."""
    options = options or Options()
    variants = variant_names(experiment, options.resume.header.variant if options.resume else options.variant)
    if options.shard and not 1 <= options.shard[0] <= options.shard[1]:
        raise UsageError("Shards count from 1: the shards of three are 1/3, 2/3 and 3/3.")
    cohort = cohort or load_cohort(experiment, store)
    promoted = None if options.once else find_baseline(experiment)
    with shared_spend(), shared_lessons():
        async with open_bench(experiment, cohort, store) as bench, AsyncExitStack() as stack:
            baselines = Baselines(bench, promoted, stack, replayed=not options.once)
            kept = store if options.save else None
            return [
                await _run(bench, baselines, _start(bench, baselines, name, options), kept, options)
                for name in variants
            ]


async def _run(bench: Bench, baselines: Baselines, run: Run, store: "Store | None", options: Options) -> Run:
    header, saver, started = run.header, Saver(store, run), time.monotonic()
    promoted = baselines.promoted

    def drawn(case: CaseResult, done: int, planned: int) -> None:
        saver.changed(case)
        options.progress(header, done, planned)

    def conclude() -> Run:
        header.seconds += time.monotonic() - started
        judged = judge(run)
        saver.save(judged)
        return judged

    fingerprints = {name: case.fingerprints for name, case in promoted.cases.items()} if promoted else {}
    options.progress(header, 0, len(run.cases))
    try:
        async with AsyncExitStack() as stack:
            replays = bench.replays(candidate_of(bench.experiment, header.variant), stack, fingerprints)
            await Drawing(bench, replays, baselines, run, drawn).draw(options.once)
        await summarise(bench, run, promoted)
    except asyncio.CancelledError:
        conclude()
        raise
    header.finished = True
    return conclude()


def _start(bench: Bench, baselines: Baselines, variant: str | None, options: Options) -> Run:
    header = replace(bench.header(variant), name=options.name, baseline=baselines.describe())
    header.shard = options.resume.header.shard if options.resume else options.shard
    cases = _all_cases(bench, baselines.promoted)
    if header.shard:
        index, count = header.shard
        names = sorted(case.id for case in cases)
        ours = set(names[index - 1 :: count])
        cases, header.elsewhere = [case for case in cases if case.id in ours], [n for n in names if n not in ours]
        header.rules = replace(header.rules, follow_up=False)
    if bench.experiment.gate.baseline_file and not (baselines.promoted or options.once):
        header.notes.append(f"{baseline_path(bench.experiment).name} doesn't exist yet. `playhead promote` writes it.")
    return _resumed(options.resume, Run(header, cases)) if options.resume else Run(header, cases)


def _all_cases(bench: Bench, promoted: Baseline | None) -> list[CaseResult]:
    """A case that has gone missing stays in the denominator."""
    cases = [
        CaseResult(
            id=case.id, input=bench.scrubber.value(case.session.input), digest=case_digest(case), recorded=case.recorded
        )
        for case in bench.cohort.cases
    ]
    gone = [name for name in (promoted.cases if promoted else ()) if name not in bench.cases]
    remedy = "If that is meant, promote this run with --accept-changes."
    reason = f"The baseline holds this case, but the cohort doesn't. {remedy}"
    erased = "Its session was erased. Make a new version of the cohort without it."
    cases += [CaseResult(id=name, reason=reason, against="promoted") for name in gone]
    return cases + [CaseResult(id=name, reason=erased) for name in bench.cohort.erased if name not in gone]


def _resumed(earlier: Run, fresh: Run) -> Run:
    """What could not be replayed the first time is tried again."""
    then = earlier.header
    moved = what_moved(then, fresh.header) or ("the baseline" if then.baseline != fresh.header.baseline else None)
    if moved:
        raise UsageError(f"Run {then.id} can't resume, since {moved} changed after it began. Start a new run.")
    header = replace(fresh.header, id=then.id, name=then.name, created_ns=then.created_ns, seconds=then.seconds)
    kept = {case.id: case for case in earlier.cases if not is_broken(case)}
    return Run(header, [kept.get(case.id, case) for case in fresh.cases])
