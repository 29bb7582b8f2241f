"""The trials that a promotion stores: the run's own, and enough more for later runs to be weighed against."""

from contextlib import AsyncExitStack

from msgspec.structs import replace

from playhead.compare.cases import unscored
from playhead.gate.baseline_file import PROMOTED_TRIALS, Baseline, PromotedCase
from playhead.gate.bench import Bench, Replays
from playhead.gate.samples import Sample, keep
from playhead.gate.sides import candidate_of, sampled_live
from playhead.gate.tasks import together
from playhead.session.cases import Case
from playhead.session.errors import PlayheadError
from playhead.session.replay import Replay
from playhead.session.runs import CaseResult, RunHeader, Trial


class Sampler:
    """`moved` names what changed since the run, after which a new trial would be a trial of something else."""

    def __init__(
        self,
        bench: Bench,
        header: RunHeader,
        previous: Baseline | None,
        stack: AsyncExitStack,
        moved: str | None,
        live: bool,
    ) -> None:
        self.notes: list[str] = []
        self._bench = bench
        self._header = header
        self._previous = previous.cases if previous else {}
        self._moved = moved
        self._trials = max(PROMOTED_TRIALS, header.rules.trials)
        side = candidate_of(bench.experiment, None if moved else header.variant)
        fingerprints = {name: case.fingerprints for name, case in self._previous.items()}
        self._replays = bench.replays(side, stack, fingerprints)
        self._live_replays = bench.replays(sampled_live(side), stack)
        self._adds_live = live and side.model != "recorded"

    async def sample(self, result: CaseResult) -> PromotedCase:
        first = result.candidate[0]
        replay = _replay_of(first)
        sample = await self._topped_up(result.id, result.candidate, self._replays)
        kept = PromotedCase(digest=result.digest, fingerprints=self._fingerprints(result, replay))
        kept.fixed, kept.live = (None, sample) if first.basis == "live" else (sample, None)
        if first.basis == "recorded" and self._adds_live:
            try:
                kept.live = await self._live(result.id, replay)
            except PlayheadError as error:
                self._go_without_live(str(error))
        return kept

    def finish(self, kept: PromotedCase) -> PromotedCase:
        """Live trials that were added to only some cases are dropped, since chance decided which."""
        return replace(kept, live=None) if kept.fixed and not self._adds_live else kept

    def _go_without_live(self, why: str) -> None:
        if self._adds_live:
            self._adds_live = False
            self.notes.append(f"No live trials were added, so a later run that goes live can't be convicted. {why}")

    async def _live(self, name: str, recorded: Replay) -> Sample:
        case = self._case(name)
        replay = await self._live_replays(case)
        first = await self._bench.trial(case, replay, replay.session)
        self._check(name, [first], recorded)
        return await self._topped_up(name, [first], self._live_replays)

    async def _topped_up(self, name: str, trials: list[Trial], replays: Replays) -> Sample:
        bench, first = self._bench, trials[0]
        replay = _replay_of(first)
        wanted = self._trials if first.left_to_chance else 1
        if bench.compares_sessions:
            # The run scored these against the old baseline. A live session that becomes the new one is no trial of it.
            sources = [_replay_of(trial) for trial in trials[1:]] if first.basis == "live" else [replay]
            trials = await together(bench.trial(self._case(name), source, replay.session) for source in sources)
        more = range(wanted - len(trials))
        trials = trials[:wanted] + await together(
            bench.repeat(self._case(name), first, replays, replay.session) for _ in more
        )
        self._check(name, trials, replay)
        completed = (_replay_of(trial) for trial in trials if trial.status == "completed" and trial.replay)
        return keep(trials, (replay if bench.compares_sessions else next(completed, replay)).session)

    def _case(self, name: str) -> Case:
        if self._moved:
            raise PlayheadError(
                f"Run {self._header.id} needs more trials, but {self._moved} changed after it ran. "
                "Run the experiment again, and promote that run."
            )
        return self._bench.cases[name]

    def _check(self, name: str, trials: list[Trial], original: Replay) -> None:
        if why := unscored(trials, "candidate", self._header.scores_cases):
            raise PlayheadError(f"A further trial of case {name} is unjudged. {why}")
        # The inherited environment is in no digest, and often picks the model.
        models = {_first_model(trial.replay) for trial in trials if trial.replay} - {None}
        if (model := _first_model(original)) and models and model not in models:
            raise PlayheadError(
                f"The run asked for {model}, but the agent now doesn't. Promote in the run's environment."
            )

    def _fingerprints(self, result: CaseResult, replay: Replay) -> list[str]:
        """Requests that went live say nothing about what the recorded answers were given to."""
        if not replay.live_model_calls:
            return sorted(set(replay.fingerprints))
        before = self._previous.get(result.id)
        return before.fingerprints if before and before.digest == result.digest else []


def _replay_of(trial: Trial) -> Replay:
    if trial.replay is None:
        raise PlayheadError("This run's trials lack their replays. Run the experiment again, and promote that run.")
    return trial.replay


def _first_model(replay: Replay) -> str | None:
    return next((call.request.model for call in replay.session.model_calls), None)
