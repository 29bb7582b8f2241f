"""One case's trials as the baseline file keeps them: counts for each check, and the outline of one session."""

from collections import Counter
from itertools import groupby
from statistics import fmean, stdev
from typing import Annotated, Literal

from msgspec import Meta, Struct

from playhead.gate.provenance import digest
from playhead.session.jsontext import Json
from playhead.session.messages import Usage
from playhead.session.model import ModelCall, Session, Source, Step, ToolCall, Turn
from playhead.session.replay import Replay, Status
from playhead.session.runs import Basis, Trial
from playhead.session.scores import Score

Count = Annotated[int, Meta(ge=0, le=1000)]


class _Kept(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class KeptCheck(_Kept, kw_only=True):
    """Over the trials that completed."""

    version: str
    passed: Count = 0
    failed: Count = 0
    label: str | None = None
    mean: float | None = None  # this and `spread` are for the reviewer; `values` decide
    spread: float | None = None
    values: list[float] = []
    better: Literal["higher", "lower"] | None = None
    tolerance: float = 0.0
    noisy: bool = False


class KeptCall(_Kept, kw_only=True):
    tool: str
    arguments: Json
    source: Source | None = None
    outcome: str  # a digest, by which the result is found again in the recording
    requested: bool = True


class KeptTurn(_Kept, kw_only=True):
    input: str
    calls: list[list[KeptCall]] = []  # those that a model asked for together share a list
    output: str


class Sample(_Kept, kw_only=True):
    basis: Basis
    trials: Annotated[dict[Status, Count], Meta(min_length=1)]
    checks: dict[str, KeptCheck] = {}
    turns: list[KeptTurn] = []
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None


def keep(trials: list[Trial], session: Session) -> Sample:
    scores: dict[str, list[Score]] = {}
    for score in (score for trial in trials if trial.status == "completed" for score in trial.scores):
        if score.passed is not None or score.better or score.kind == "label":
            scores.setdefault(score.name, []).append(score)
    return Sample(
        basis=trials[0].basis,
        trials=dict(sorted(Counter(trial.status for trial in trials).items())),
        checks={name: _keep_check(scores[name]) for name in sorted(scores)},
        turns=[KeptTurn(input=turn.input, calls=_keep_calls(turn), output=turn.output) for turn in session.turns],
        input_tokens=session.usage.input_tokens,
        output_tokens=session.usage.output_tokens,
        cost=session.cost and round(session.cost, 8),
    )


def restore(sample: Sample, recording: Session) -> list[Trial]:
    statuses = [status for status, count in sorted(sample.trials.items()) for _ in range(count)]
    trials = [Trial(status=status, basis=sample.basis) for status in statuses]
    for index, trial in enumerate(trials[: sample.trials.get("completed", 0)]):
        trial.scores = [_restore_score(name, check, index) for name, check in sample.checks.items()]
    if trials:
        trials[0].replay = Replay(status=trials[0].status, session=_restore_session(sample, recording))
    return trials


def _keep_check(scores: list[Score]) -> KeptCheck:
    first = scores[0]
    values = sorted(float(score.value) for score in scores if score.better and isinstance(score.value, int | float))
    labels = Counter(sorted(str(score.value) for score in scores if score.kind == "label"))
    return KeptCheck(
        version=first.version,
        passed=sum(score.passed is True for score in scores),
        failed=sum(score.passed is False for score in scores),
        label=labels.most_common(1)[0][0] if labels else None,
        mean=round(fmean(values), 6) if len(values) > 1 else None,
        spread=round(stdev(values), 6) if len(values) > 1 else None,
        values=values,
        better=first.better,
        tolerance=first.tolerance,
        noisy=any(score.noisy for score in scores),
    )


def _restore_score(name: str, check: KeptCheck, index: int) -> Score:
    score = Score(name=name, version=check.version, better=check.better, tolerance=check.tolerance, noisy=check.noisy)
    score.value = score.passed = index < check.passed if index < check.passed + check.failed else None
    if index < len(check.values):
        score.kind, score.value = "number", check.values[index]
    elif check.label is not None:
        score.kind, score.value = "label", check.label
    return score


def _outcome(call: ToolCall) -> str:
    return digest([call.result, call.error])[:8]


def _keep_calls(turn: Turn) -> list[list[KeptCall]]:
    """Parallel calls finish in any order, so they are sorted."""
    batches = ([step for step in steps if isinstance(step, ToolCall)] for _, steps in groupby(turn.steps, key=type))
    return [
        [
            KeptCall(
                tool=call.tool,
                arguments=call.arguments,
                source=None if call.source == "recording" else call.source,
                outcome=_outcome(call),
                requested=call.requested,
            )
            for call in (sorted(batch, key=_name) if all(call.requested for call in batch) else batch)
        ]
        for batch in batches
        if batch
    ]


def _name(call: ToolCall) -> tuple[str, str]:
    return call.tool, digest(call.arguments)


def _restore_session(sample: Sample, recording: Session) -> Session:
    recorded = {_outcome(call): call for call in recording.tool_calls}

    def steps(turn: KeptTurn) -> list[Step]:
        found: list[Step] = []
        for batch in turn.calls:
            found += [ModelCall()] * any(call.requested for call in batch)
            found += [_restore_call(call, recorded.get(call.outcome)) for call in batch]
        return found

    turns = [Turn(input=turn.input, output=turn.output, steps=steps(turn)) for turn in sample.turns]
    usage = Usage(sample.input_tokens, sample.output_tokens)
    return Session(id=recording.id, agent=recording.agent, turns=turns, usage=usage, cost=sample.cost)


def _restore_call(kept: KeptCall, recorded: ToolCall | None) -> ToolCall:
    call = ToolCall(tool=kept.tool, arguments=kept.arguments, requested=kept.requested, source=kept.source)
    if recorded:
        call.result, call.error, call.source = recorded.result, recorded.error, kept.source or "recording"
    else:
        call.result = f"(not kept: {kept.outcome})"  # None would equal the result of any tool that returns nothing
    return call
