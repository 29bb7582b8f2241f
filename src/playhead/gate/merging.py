"""Shards joined into the runs that they are parts of."""

import time
import uuid
from pathlib import Path
from typing import TYPE_CHECKING

from playhead.compare.runs import join_shards
from playhead.compare.verdict import judge
from playhead.gate.saving import Saver
from playhead.session.errors import UsageError
from playhead.session.runs import Run

if TYPE_CHECKING:
    from playhead.store import Store


async def merge_shards(shards: list[Run], store: "Store | None", file: Path | None = None) -> list[Run]:
    """One run for each variant, stored if there is a store. Only summary evaluators need the experiment's `file`."""
    if not shards:
        raise UsageError("There are no shards to merge.")
    runs = []
    for variant in dict.fromkeys(shard.header.variant for shard in shards):
        run = join_shards([shard for shard in shards if shard.header.variant == variant], uuid.uuid4().hex[:12])
        run.header.created_ns = time.time_ns()
        if run.header.summary_evaluators:
            await _summarise(run, store, file)
        runs.append(judge(run))
    for run in runs:
        Saver(store, run).save(run)
    return runs


async def _summarise(run: Run, store: "Store | None", file: Path | None) -> None:
    from playhead.gate.baseline_file import find_baseline
    from playhead.gate.bench import open_bench
    from playhead.gate.inputs import load_cohort
    from playhead.gate.provenance import experiment_of
    from playhead.gate.summaries import summarise

    experiment = experiment_of(run.header, file)
    async with open_bench(experiment, load_cohort(experiment, store), store) as bench:
        if (bench.cohort.digest, bench.panel.versions) != (run.header.cohort.digest, run.header.evaluators):
            raise UsageError("The cohort or the evaluators here are not the shards'. Merge in the shards' checkout.")
        await summarise(bench, run, find_baseline(experiment))
