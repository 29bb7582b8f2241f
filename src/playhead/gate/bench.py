"""What the trials of one experiment share: its cases, evaluators and replayers."""

import asyncio
import os
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing
from typing import TYPE_CHECKING, TypeAlias

from msgspec.structs import replace

from playhead.evaluate import Panel, load_panel
from playhead.experiment.file import Experiment
from playhead.gate.inputs import history_for
from playhead.gate.masking import Scrubber
from playhead.gate.provenance import code_of, command_of, digest, settings_of
from playhead.gate.sides import candidate_of
from playhead.runner import open_replayer
from playhead.session.cases import Case, Cohort
from playhead.session.model import Session
from playhead.session.replay import Replay
from playhead.session.runs import Basis, CohortRef, RunHeader, Trial

if TYPE_CHECKING:
    from playhead.store import Store

Replays: TypeAlias = Callable[[Case], Awaitable[Replay]]


class Bench:
    def __init__(self, experiment: Experiment, cohort: Cohort, history: Sequence[Session], panel: Panel) -> None:
        self.experiment = experiment
        self.cohort = cohort
        self.cases = {case.id: case for case in cohort.cases}
        self.panel = panel
        self.scrubber = Scrubber(experiment)
        self.concurrency = experiment.concurrency or min(16, 2 * (os.cpu_count() or 1))
        self._history = history
        self._slots = asyncio.Semaphore(self.concurrency)

    @property
    def compares_sessions(self) -> bool:
        return any("baseline" in evaluator.takes for evaluator in self.panel.evaluators)

    def header(self, variant: str | None) -> RunHeader:
        experiment, cohort = self.experiment, self.cohort
        candidate = candidate_of(experiment, variant)
        settings, code = self.scrubber.value(settings_of(experiment)), code_of(candidate)
        return RunHeader(
            id=uuid.uuid4().hex[:12],
            created_ns=time.time_ns(),
            cohort=CohortRef(name=cohort.name, version=cohort.version, digest=cohort.digest, size=len(cohort.cases)),
            evaluators=self.panel.versions,
            summary_evaluators=[evaluator.name for evaluator in self.panel.summaries],
            rules=experiment.gate.rules,
            variant=variant,
            file=str(experiment.file) if experiment.file else None,
            configuration=settings,
            configuration_digest=digest(settings),
            command=self.scrubber.value(command_of(candidate)),
            commit=code.commit,
            dirty=code.dirty,
            code_digest=code.digest,
        )

    def replays(
        self, side: Experiment, stack: AsyncExitStack, fingerprints: Mapping[str, list[str]] | None = None
    ) -> Replays:
        """The side's replayer starts at its first use, and ends with `stack`."""
        opening = asyncio.Lock()
        opened: list[Replays] = []

        async def replay(case: Case) -> Replay:
            async with opening:
                if not opened:
                    # The whole cohort, even in a shard: a tool rule may look beyond the case's own recording.
                    cases = self.cohort.cases
                    replayer = open_replayer(side, cases, history=self._history, fingerprints=fingerprints or {})
                    opened.append((await stack.enter_async_context(replayer)).replay)
            async with self._slots:
                return self.scrubber.replay(await opened[0](case))

        return replay

    async def trial(self, case: Case, replay: Replay, baseline: Session | None) -> Trial:
        """A crash is scored too, since a forbidden call before it still counts."""
        trial = Trial(status=replay.status, basis=_basis(replay), replay=replay)
        if replay.status != "unjudged" or replay.session.tool_calls:
            scores = await self.panel.score(replay.session, baseline, self.scrubber.value(case.reference))
            trial.scores = self.scrubber.value(scores)
        return trial

    async def repeat(self, case: Case, first: Trial, replays: Replays | None, baseline: Session | None) -> Trial:
        """Replay only what chance could change. Otherwise it is the judge that is asked again."""
        if replays and first.basis == "live":
            return await self.trial(case, await replays(case), baseline)
        assert first.replay, "a side's first trial holds its replay"
        return replace(await self.trial(case, first.replay, baseline), basis=first.basis, replay=None)


@asynccontextmanager
async def open_bench(experiment: Experiment, cohort: Cohort, store: "Store | None") -> AsyncIterator[Bench]:
    with closing(load_panel(experiment.evaluators, experiment.folder)) as panel:
        yield Bench(experiment, cohort, history_for(experiment, cohort, store), panel)


def _basis(replay: Replay) -> Basis:
    if not replay.deterministic or replay.live_model_calls:
        return "live"
    return "recorded" if replay.recorded_model_calls else "code"
