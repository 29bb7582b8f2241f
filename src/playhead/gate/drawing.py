"""Drawing one run's trials, round by round, until `compare` asks for no more."""

from collections.abc import Callable

from playhead.compare.verdict import next_trials
from playhead.gate.baselines import Baselines, CaseBaseline
from playhead.gate.bench import Bench, Replays
from playhead.gate.tasks import for_each, together
from playhead.session.runs import CaseResult, Run

Drawn = Callable[[CaseResult, int, int], None]  # a case that has new trials; the steps done, and planned so far


class Drawing:
    def __init__(self, bench: Bench, replays: Replays, baselines: Baselines, run: Run, drawn: Drawn) -> None:
        self._bench = bench
        self._replays = replays
        self._baselines = baselines
        self._run = run
        self._drawn = drawn
        self._results = {result.id: result for result in run.cases if result.id in bench.cases}
        self._against: dict[str, CaseBaseline] = {
            result.id: baselines.resumed(result) for result in run.cases if result.candidate
        }
        self._done = self._planned = 0

    async def draw(self, once: bool) -> None:
        await self._round(dict.fromkeys(self._results, (1, 0)), least=1 if once else self._run.header.rules.trials)
        while not once and (wanted := next_trials(self._run)):
            before = self._count()
            await self._round(wanted, least=1)
            if self._count() == before:
                return

    def _count(self) -> int:
        return sum(len(result.candidate) + len(result.baseline) for result in self._run.cases)

    async def _round(self, wanted: dict[str, tuple[int, int]], least: int) -> None:
        async def fill(name: str) -> None:
            await self._fill(self._results[name], *wanted[name], least)
            self._done += 1
            self._drawn(self._results[name], self._done, self._planned)

        self._planned += len(wanted)
        # Twice the replays at once, so that scoring one case overlaps with replaying the next.
        await for_each(wanted, fill, 2 * self._bench.concurrency)

    async def _fill(self, result: CaseResult, ours: int, theirs: int, least: int) -> None:
        """`least` is how many trials a side gets if chance plays a part in it."""
        bench, case = self._bench, self._bench.cases[result.id]
        if not result.candidate:
            replay = await self._replays(case)
            against = self._against[case.id] = await self._baselines.of(case, replay)
            result.candidate = [await bench.trial(case, replay, against.session)]
            result.against, result.baseline = against.kind, against.trials[:1]
        first, against = result.candidate[0], self._against[case.id]
        if first.status != "unjudged" and first.left_to_chance:
            more = range(max(ours, least) - len(result.candidate))
            result.candidate += await together(bench.repeat(case, first, self._replays, against.session) for _ in more)
        if against.kind in ("recording", "replay") and against.trials and against.trials[0].left_to_chance:
            live = bool(first.replay and first.replay.live_model_calls)
            await self._baselines.extend(case, against, max(theirs, least), live)
            result.baseline = against.trials[: max(theirs, least, len(result.baseline))]
        else:
            result.baseline = against.trials
