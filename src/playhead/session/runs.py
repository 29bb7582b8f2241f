"""A run: an experiment's trials on both sides, case by case, and the verdict that they support."""

from typing import Literal, TypeAlias

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from playhead.session import packing
from playhead.session.jsontext import Json
from playhead.session.messages import Usage
from playhead.session.replay import Miss, Replay, Status
from playhead.session.scores import Score

FORMAT = 1

Verdict: TypeAlias = Literal["passed", "regressed", "unjudged"]
Change: TypeAlias = Literal["same", "improved", "regressed", "unjudged"]
# "new" is a case that the promoted file, or the run compared with, doesn't hold.
BaselineKind: TypeAlias = Literal["recording", "replay", "promoted", "run", "new", "none"]
# What a trial rests on: something left to chance, such as a live model; recorded model answers; or code alone.
Basis: TypeAlias = Literal["live", "recorded", "code"]

WORST_VERDICT_FIRST: tuple[Verdict, ...] = ("regressed", "unjudged", "passed")
EXIT_CODES: dict[Verdict, int] = {"passed": 0, "regressed": 1, "unjudged": 2}


class Trial(Struct, kw_only=True):
    """One draw of one side. It has no replay if it scores the first one again, or comes from the promoted file."""

    status: Status
    basis: Basis = "recorded"
    scores: list[Score] = []
    replay: Replay | None = None

    @property
    def left_to_chance(self) -> bool:
        return self.basis == "live" or any(score.noisy for score in self.scores)


class Tally(Struct, omit_defaults=True):
    """One side of a check. `mean` is a pass rate or a mean score, and None where nothing was measured."""

    trials: int = 0
    mean: float | None = None
    spread: float | None = None  # the standard deviation between trials


class CheckResult(Struct, kw_only=True):
    name: str
    kind: Literal["bool", "number"]
    change: Change = "same"
    reason: str = ""
    baseline: Tally = field(default_factory=Tally)
    candidate: Tally = field(default_factory=Tally)
    p_value: float | None = None
    moved: int = 0  # 1 for a win and -1 for a loss, which may be noise


class CaseResult(Struct, kw_only=True):
    """`status`, `outputs` and `misses` are those of the candidate's trial number `shown`, counted from 0."""

    id: str
    status: Status = "unjudged"
    change: Change = "unjudged"
    reason: str = ""
    input: str = ""
    outputs: list[str] = []
    misses: list[Miss] = []
    checks: list[CheckResult] = []
    digest: str = ""  # of the case's content
    recorded: bool = True  # False for a dataset row
    against: BaselineKind = "none"
    attempts: int = 0  # the candidate's replays
    shown: int = 0
    baseline_shown: int = 0
    candidate: list[Trial] = []
    baseline: list[Trial] = []

    @property
    def candidate_replay(self) -> Replay | None:
        return _replay_at(self.candidate, self.shown)

    @property
    def baseline_replay(self) -> Replay | None:
        return _replay_at(self.baseline, self.baseline_shown)


class Estimate(Struct, kw_only=True):
    """One side of a check over the cohort, with a 95% interval."""

    cases: int = 0
    mean: float | None = None
    interval: tuple[float, float] | None = None
    errors: int = 0  # cases that crashed, timed out or could not be scored; a pass rate counts them as failing
    pass_k: float | None = None


class CheckSummary(Struct, kw_only=True):
    """A check over the cohort. The difference is the candidate's mean less the baseline's, paired by case."""

    name: str
    kind: Literal["bool", "number", "label"]
    change: Change = "same"
    reason: str = ""
    baseline: Estimate = field(default_factory=Estimate)
    candidate: Estimate = field(default_factory=Estimate)
    wins: int = 0
    losses: int = 0
    difference: float | None = None
    interval: tuple[float, float] | None = None
    p_value: float | None = None
    noisy: bool = False
    k: int = 1  # trials of each case that these figures rest on, and the k of pass^k
    detectable_drop: float | None = None  # the smallest that this run would see four times in five
    transitions: list[tuple[str | None, str | None, int]] = []  # labels: from, to, cases


class ModelCalls(Struct):
    recorded: int = 0
    live: int = 0


class SideTotals(Struct, kw_only=True):
    """`usage`, `cost` and `seconds` add up each case's first trial, so that the sides compare."""

    replays: int = 0
    model_calls: ModelCalls = field(default_factory=ModelCalls)
    usage: Usage = field(default_factory=Usage)
    cost: float | None = None
    seconds: float | None = None


class CohortRef(Struct, kw_only=True):
    name: str
    version: int = 0
    digest: str = ""
    size: int = 0  # of the whole cohort, even in a shard


class Rules(Struct, kw_only=True, frozen=True):
    """The `gate` settings that the verdict depends on."""

    trials: int = 1
    max_trials: int = 24
    false_alarms: float = 0.02
    follow_up: bool = True  # whether a cohort that looks worse gets more trials; no shard can tell that it does


class RunHeader(Struct, kw_only=True):
    format: int = FORMAT
    id: str
    name: str = ""
    verdict: Verdict = "unjudged"
    reason: str = ""
    finished: bool = False
    created_ns: int = 0
    seconds: float = 0.0
    cohort: CohortRef
    baseline: str = ""  # what the candidate was compared with, in words
    counts: dict[Change, int] = {}
    model_calls: ModelCalls = field(default_factory=ModelCalls)  # the candidate's, over all of its trials
    candidate_totals: SideTotals = field(default_factory=SideTotals)
    baseline_totals: SideTotals = field(default_factory=SideTotals)
    checks: list[CheckSummary] = []
    candidate_summaries: list[Score] = []  # from whole-run evaluators
    baseline_summaries: list[Score] = []
    evaluators: dict[str, str] = {}  # their versions
    summary_evaluators: list[str] = []
    notes: list[str] = []
    rules: Rules = field(default_factory=Rules)
    variant: str | None = None
    shard: tuple[int, int] | None = None  # I of N, counted from 1
    elsewhere: list[str] = []  # the cases of the other shards
    file: str | None = None  # the experiment's
    configuration: dict[str, Json] = {}  # masked
    configuration_digest: str = ""
    command: list[str] = []
    commit: str | None = None
    dirty: bool = False  # tracked files differed from the commit
    code_digest: str = ""  # of the commit, the changes to it and the agent's own files

    @property
    def scores_cases(self) -> bool:
        return len(self.evaluators) > len(self.summary_evaluators)


class Run(Struct):
    header: RunHeader
    cases: list[CaseResult] = []  # worst first

    @property
    def verdict(self) -> Verdict:
        return self.header.verdict

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    @property
    def id(self) -> str:
        return self.header.id


def worst_verdict(runs: list[Run]) -> Verdict:
    return min((run.verdict for run in runs), key=WORST_VERDICT_FIRST.index)


def _replay_at(trials: list[Trial], index: int) -> Replay | None:
    return (trials[index].replay or trials[0].replay) if trials else None


def pack_case(case: CaseResult) -> dict[str, Json]:
    packed: dict[str, Json] = msgspec.to_builtins(replace(case, candidate=[], baseline=[]))
    return packed | {side: [_pack_trial(trial) for trial in getattr(case, side)] for side in ("candidate", "baseline")}


def unpack_case(packed: Json) -> CaseResult:
    """Raise msgspec.ValidationError unless `packed` is a case's result."""
    case = msgspec.convert(packed, CaseResult)
    for side in ("candidate", "baseline"):
        for trial, fields in zip(getattr(case, side), packed.get(side, ()), strict=True):
            if trial.replay:
                trial.replay.session = packing.unpack(fields["replay"]["session"])
    return case


def pack_run(run: Run) -> dict[str, Json]:
    """What `playhead run --json` prints: the header's fields, and `cases`."""
    packed: dict[str, Json] = msgspec.to_builtins(run.header)
    return packed | {"cases": [pack_case(case) for case in run.cases]}


def unpack_run(packed: Json) -> Run:
    """Raise msgspec.ValidationError unless `packed` is a run."""
    return Run(msgspec.convert(packed, RunHeader), [unpack_case(case) for case in packed.get("cases", ())])


def _pack_trial(trial: Trial) -> dict[str, Json]:
    packed: dict[str, Json] = msgspec.to_builtins(replace(trial, replay=None))
    if trial.replay:
        packed["replay"] = packing.pack_replay(trial.replay)
    return packed
