"""Runs made from stored runs: one set against another, and shards joined."""

from msgspec.structs import replace

from playhead.compare.verdict import judge
from playhead.session.errors import UsageError
from playhead.session.runs import CaseResult, Run, Trial

_ALIKE = {
    "cohort": "cohorts",
    "configuration_digest": "settings",
    "evaluators": "evaluators",
    "variant": "variants",
    "baseline": "baselines",
    "commit": "commits",
}


def compare_runs(baseline: Run, candidate: Run) -> Run:
    """The candidate sides of two runs, paired by case. Nothing is replayed or scored again."""
    theirs = {case.id: case for case in baseline.cases if case.digest or case.against != "promoted"}
    ours = [case for case in candidate.cases if case.digest or case.against != "promoted"]
    cases = [_paired(case, theirs.pop(case.id, None)) for case in ours]
    reason = f"Run {baseline.id} holds this case, but run {candidate.id} doesn't."
    cases += [CaseResult(id=case.id, input=case.input, reason=reason, against="run") for case in theirs.values()]
    same_cohort = baseline.header.cohort.digest == candidate.header.cohort.digest
    header = replace(
        candidate.header,
        baseline=f"run {baseline.id}",
        baseline_summaries=baseline.header.candidate_summaries if same_cohort else [],
        notes=[] if same_cohort else ["The two runs are of different cohorts."],
    )
    return judge(Run(header, cases))


def _paired(ours: CaseResult, theirs: CaseResult | None) -> CaseResult:
    if theirs is None or (theirs.digest and ours.digest and theirs.digest != ours.digest):
        return replace(ours, against="new", baseline=[])
    return replace(ours, against="run", baseline=theirs.candidate or [Trial(status="unjudged")])


def join_shards(shards: list[Run], run_id: str) -> Run:
    """Not yet judged. The cases of a shard that is missing are in it, with no trials."""
    first = shards[0].header
    by_index: dict[int, Run] = {}
    for shard in shards:
        header = shard.header
        if not (header.shard and first.shard):
            raise UsageError(f"Run {header.id} is not a shard. Merge runs that were made with --shard.")
        differing = [words for name, words in _ALIKE.items() if getattr(header, name) != getattr(first, name)]
        if differing := differing + ["numbers of shards"] * (header.shard[1] != first.shard[1]):
            raise UsageError(f"Runs {first.id} and {header.id} are not of one run: their {differing[0]} differ.")
        if by_index.setdefault(header.shard[0], shard).id != header.id:
            raise UsageError(f"Shard {header.shard[0]}/{header.shard[1]} is given twice. Keep one.")
    cases = [case for shard in by_index.values() for case in shard.cases]
    count, present = first.shard[1] if first.shard else 0, {case.id for case in cases}
    lost = ", ".join(f"{index}/{count}" for index in range(1, min(count, 1000) + 1) if index not in by_index)
    reason = f"Its shard is missing from the merge (missing: {lost}). Run it, and merge again."
    cases += [CaseResult(id=name, reason=reason) for name in first.elsewhere if name not in present]
    headers = [shard.header for shard in by_index.values()]
    merged = replace(
        first,
        id=run_id,
        shard=None,
        elsewhere=[],
        finished=all(header.finished for header in headers),
        seconds=max(header.seconds for header in headers),
        notes=list(dict.fromkeys(note for header in headers for note in header.notes)),
    )
    return Run(merged, cases)
