"""Starting the agent, whichever kind it is, for one case after another."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Protocol

from playhead.experiment.file import Experiment
from playhead.experiment.service import ServiceAgent
from playhead.runner.preflight import refusal
from playhead.runner.processes import open_processes
from playhead.runner.recorded import open_recorded
from playhead.runner.service import open_service
from playhead.session.cases import Case
from playhead.session.model import Session
from playhead.session.replay import Replay


class Replayer(Protocol):
    async def replay(self, case: Case) -> Replay: ...


class _Checked:
    def __init__(self, experiment: Experiment, replayer: Replayer) -> None:
        self._experiment = experiment
        self._replayer = replayer

    async def replay(self, case: Case) -> Replay:
        if reason := refusal(self._experiment, case):
            return Replay(status="unjudged", reason=reason, session=Session(id=case.id, agent=case.session.agent))
        return await self._replayer.replay(case)


@asynccontextmanager
async def open_replayer(
    experiment: Experiment,
    cases: Sequence[Case],
    *,
    history: Sequence[Session] = (),
    fingerprints: Mapping[str, Sequence[str]] | None = None,
) -> AsyncIterator[Replayer]:
    """`cases` is the whole cohort. `fingerprints` are those of the promoted baseline's model requests, by case."""
    agent = experiment.agent
    opener = (
        open_recorded if agent == "recorded" else open_service if isinstance(agent, ServiceAgent) else open_processes
    )
    async with opener(experiment, cases, history, fingerprints or {}) as replayer:
        yield _Checked(experiment, replayer)
