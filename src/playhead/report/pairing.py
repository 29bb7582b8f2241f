"""A case's two sides, turn by turn, ready to be shown beside each other."""

from typing import NamedTuple

from playhead.compare.steps import Piece, Row, align, paired_turns, same_text, text_difference
from playhead.session.model import Turn
from playhead.session.runs import CaseResult


class Pair(NamedTuple):
    baseline: Turn
    candidate: Turn
    rows: list[Row]
    answer: list[Piece]
    diverges_at: int | None  # in the first turn that differs: the row, or one past the last for the answer


def pairs_of(case: CaseResult) -> list[Pair]:
    theirs, ours = case.baseline_replay, case.candidate_replay
    pairs: list[Pair] = []
    has_diverged = theirs is None
    for was, now in paired_turns(theirs.session if theirs else None, ours.session if ours else None):
        rows, is_same = align(was, now), same_text(was.output, now.output)
        changes = [row.change != "same" for row in rows] + [not is_same]
        at = changes.index(True) if any(changes) and not has_diverged else None
        has_diverged = has_diverged or at is not None
        answer = [Piece("same", now.output)] if is_same else text_difference(was.output, now.output)
        pairs.append(Pair(was, now, rows, answer, at))
    return pairs
