"""Where a case's baseline trials come from: the promoted file, a replay or the recording."""

from contextlib import AsyncExitStack
from dataclasses import dataclass, field

from playhead.gate.baseline_file import Baseline, baseline_path
from playhead.gate.bench import Bench
from playhead.gate.samples import restore
from playhead.gate.sides import baseline_of, sampled_live
from playhead.gate.tasks import together
from playhead.session.cases import Case
from playhead.session.cohort_file import case_digest
from playhead.session.model import Session
from playhead.session.replay import Replay
from playhead.session.runs import BaselineKind, CaseResult, Trial


@dataclass
class CaseBaseline:
    kind: BaselineKind
    trials: list[Trial] = field(default_factory=list)
    session: Session | None = None  # what evaluators get as `baseline`, on both sides


class Baselines:
    """Variants share one, so that the baseline of a matrix is drawn once."""

    def __init__(self, bench: Bench, promoted: Baseline | None, stack: AsyncExitStack, replayed: bool) -> None:
        self.promoted = promoted
        self._bench = bench
        self._side = side = baseline_of(bench.experiment) if replayed and not promoted else None
        sides = {False: side, True: sampled_live(side)} if side else {}
        self._replays = {live: bench.replays(each, stack) for live, each in sides.items()}
        if side and side == sides[True]:
            self._replays[False] = self._replays[True]
        self._known: dict[tuple[str, bool], CaseBaseline] = {}

    def describe(self) -> str:
        experiment = self._bench.experiment
        if self.promoted:
            return f"{baseline_path(experiment).name} ({self.promoted.id})"
        if any(map(self._is_replayed, self._bench.cohort.cases)):
            return "the agent under `baseline:`" if experiment.baseline else "the same agent without the change"
        return "the recording" if any(case.recorded for case in self._bench.cohort.cases) else "no baseline"

    async def of(self, case: Case, candidate: Replay) -> CaseBaseline:
        """`candidate` is its first replay: where that went live, so does the baseline."""
        if candidate.status == "unjudged" and self._is_replayed(case):
            return CaseBaseline("replay")
        if not self._is_replayed(case):
            return await self._stored(case, candidate)
        key = case.id, candidate.live_model_calls > 0
        if key not in self._known:
            self._known[key] = await self._draw(case, live=key[1])
        return self._known[key]

    def resumed(self, result: CaseResult) -> CaseBaseline:
        first = result.baseline[0].replay if result.baseline else None
        return CaseBaseline(result.against, list(result.baseline), first.session if first else None)

    async def extend(self, case: Case, baseline: CaseBaseline, trials: int, live: bool) -> None:
        replays = self._replays.get(live)
        more = range(trials - len(baseline.trials))
        repeats = (self._bench.repeat(case, baseline.trials[0], replays, baseline.session) for _ in more)
        baseline.trials += await together(repeats)

    def _is_replayed(self, case: Case) -> bool:
        # On a dataset row, `agent: recorded` has no model or prompt but the override's.
        return self._side is not None and (case.recorded or self._side.agent != "recorded")

    async def _draw(self, case: Case, live: bool) -> CaseBaseline:
        replay = anchor = await self._replays[live](case)
        if replay.status != "unjudged" and not replay.deterministic and self._bench.compares_sessions:
            # A trial compared with itself can't lose, which would make the other side look worse.
            replay = await self._replays[live](case)
        return CaseBaseline("replay", [await self._bench.trial(case, replay, anchor.session)], anchor.session)

    async def _stored(self, case: Case, candidate: Replay) -> CaseBaseline:
        recording = self._bench.scrubber.replay(Replay(status="completed", session=case.session))
        kept = self.promoted.cases.get(case.id) if self.promoted else None
        if kept and kept.digest == case_digest(case):
            sample = (kept.fixed or kept.live) if candidate.deterministic else (kept.live or kept.fixed)
            if trials := restore(sample, recording.session) if sample else []:
                return CaseBaseline("promoted", trials, trials[0].replay.session if trials[0].replay else None)
        if not case.recorded:
            return CaseBaseline("new" if self.promoted else "none")
        # A recording that crashed excuses a crash and nothing else, least of all a blocked call.
        if case.session.status == "error" and candidate.status == "failed":
            recording.status = "failed"
        trial = await self._bench.trial(case, recording, recording.session)
        trial.basis = "recorded"
        return CaseBaseline("new" if self.promoted else "recording", [trial], recording.session)
