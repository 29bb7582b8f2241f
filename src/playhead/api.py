"""Playhead from Python. It does what the command line does, except promote."""

import asyncio
import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Self

from playhead.compare.runs import compare_runs
from playhead.datasets import read_dataset
from playhead.evaluate import load_panel
from playhead.experiment.evaluators import EvaluatorSpec
from playhead.experiment.file import DEFAULT_FILE, Experiment, load_experiment, parse_experiment
from playhead.gate.merging import merge_shards
from playhead.gate.running import Options, run_experiment
from playhead.gate.scoring import score_sessions
from playhead.importers.files import find_files
from playhead.importers.pipeline import Import
from playhead.importers.summary import Summary
from playhead.misses import advise
from playhead.misses.advice import Advice
from playhead.session.errors import UsageError
from playhead.session.jsontext import Json
from playhead.session.runs import Run
from playhead.session.scores import Score
from playhead.session.summary import SessionFilter
from playhead.store import Store, open_store
from playhead.store.cohorts import CohortVersion
from playhead.store.remote import connect

Source = str | Path | dict[str, Json]  # an experiment's file, or its settings


class Playhead:
    """`sessions`, `cohorts` and `runs` are the store's own. The store is chosen as the command line chooses it."""

    def __init__(self, db: str | Path | None = None, *, server: str | None = None) -> None:
        server = server or (None if db else os.environ.get("PLAYHEAD_SERVER"))
        self.store: Store = connect(server) if server else open_store(db or os.environ.get("PLAYHEAD_DB"))
        self.sessions, self.cohorts, self.runs = self.store.sessions, self.store.cohorts, self.store.runs

    def import_files(self, *paths: str | Path, agent: str | None = None) -> Summary:
        """Records that could not be read are in the summary's `errors`."""
        importing = Import(self.store, agent, lambda fault: None)
        for file in find_files(map(str, paths)):
            importing.read(file, lambda amount: None)
        return importing.finish()

    def import_dataset(self, name: str, path: str | Path, label: str | None = None) -> CohortVersion:
        return self.cohorts.save(name, read_dataset(Path(path)).cases, label)

    def run(self, source: Source = DEFAULT_FILE, *, variant: str | None = None, name: str = "") -> Run:
        experiment = _experiment(source)
        if variant is None and len(experiment.variants) > 1:
            raise UsageError("The experiment has several variants. Name one, or call `run_all`.")
        return asyncio.run(run_experiment(experiment, self.store, Options(name=name, variant=variant)))[0]

    def run_all(self, source: Source = DEFAULT_FILE, *, shard: tuple[int, int] | None = None) -> list[Run]:
        """One run for each variant."""
        return asyncio.run(self.run_async(source, shard=shard))

    async def run_async(self, source: Source = DEFAULT_FILE, *, shard: tuple[int, int] | None = None) -> list[Run]:
        """As `run_all`, for where an event loop is already running."""
        return await run_experiment(_experiment(source), self.store, Options(shard=shard))

    def merge(self, shards: Iterable[Run]) -> list[Run]:
        return asyncio.run(merge_shards(list(shards), self.store))

    def compare(self, baseline: str, candidate: str) -> Run:
        return compare_runs(self.runs.get(baseline), self.runs.get(candidate))

    def misses(self, run: str = "latest") -> Advice:
        return advise(self.runs.get(run))

    def evaluate(
        self, evaluators: Sequence[EvaluatorSpec], where: SessionFilter | None = None
    ) -> dict[str, list[Score]]:
        with closing(load_panel(evaluators, Path.cwd())) as panel:
            return asyncio.run(score_sessions(panel, self.store, where or SessionFilter()))

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _experiment(source: Source) -> Experiment:
    return parse_experiment(source) if isinstance(source, dict) else load_experiment(source)
