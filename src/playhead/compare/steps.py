"""Two sessions side by side: their tool calls aligned, and their texts compared word by word."""

import re
from difflib import SequenceMatcher
from itertools import groupby, islice, zip_longest
from typing import Literal

from msgspec import Struct

from playhead.session.differences import differences
from playhead.session.jsontext import canonical, parse_or_text
from playhead.session.model import Session, ToolCall, Turn
from playhead.session.replay import Difference

_MOST_WORDS = 2000  # beyond this, matching words takes long and helps nobody


class Row(Struct):
    """A call that both sides made, with equal or changed arguments, or that one side made alone."""

    change: Literal["same", "changed", "removed", "added"]
    baseline: ToolCall | None
    candidate: ToolCall | None
    differences: list[Difference] = []


class Piece(Struct):
    change: Literal["same", "removed", "added"]
    text: str


def what_changed(baseline: Session, candidate: Session) -> list[str]:
    """ "answer", "tool calls", both or neither."""
    turns = paired_turns(baseline, candidate)
    changed = {
        "answer": not all(same_text(theirs.output, ours.output) for theirs, ours in turns),
        "tool calls": any(row.change != "same" for theirs, ours in turns for row in align(theirs, ours)),
    }
    return [name for name, differs in changed.items() if differs]


def paired_turns(baseline: Session | None, candidate: Session | None) -> list[tuple[Turn, Turn]]:
    theirs, ours = (session.turns if session else [] for session in (baseline, candidate))
    return list(zip_longest(theirs, ours, fillvalue=Turn()))


def same_text(theirs: str, ours: str) -> bool:
    """Spacing around a text doesn't count, nor does the spacing or key order of JSON."""
    return theirs.strip() == ours.strip() or canonical(parse_or_text(theirs)) == canonical(parse_or_text(ours))


def align(baseline: Turn, candidate: Turn) -> list[Row]:
    theirs = [step for step in baseline.steps if isinstance(step, ToolCall)]
    ours = _in_order_of(theirs, candidate)
    if len(theirs) == len(ours) and all(map(_same_call, theirs, ours)):
        return [Row("same", *calls) for calls in zip(theirs, ours, strict=True)]
    rows: list[Row] = []
    matcher = SequenceMatcher(None, [call.tool for call in theirs], [call.tool for call in ours], autojunk=False)
    for tag, start, end, our_start, our_end in matcher.get_opcodes():
        if tag == "equal":
            rows += map(_paired, theirs[start:end], ours[our_start:our_end])
        else:
            rows += [Row("removed", call, None) for call in theirs[start:end]]
            rows += [Row("added", None, call) for call in ours[our_start:our_end]]
    return rows


def _in_order_of(theirs: list[ToolCall], turn: Turn) -> list[ToolCall]:
    """Calls that one model response asked for run in any order, so each such batch takes the other side's."""
    ordered: list[ToolCall] = []
    for _, steps in groupby(turn.steps, key=type):
        batch = [step for step in steps if isinstance(step, ToolCall)]
        for wanted in list(islice(theirs, len(ordered), len(ordered) + len(batch))):
            named = [index for index, call in enumerate(batch) if call.tool == wanted.tool]
            if named:
                equal = (index for index in named if batch[index].arguments == wanted.arguments)
                ordered.append(batch.pop(next(equal, named[0])))
        ordered += batch
    return ordered


def _paired(theirs: ToolCall, ours: ToolCall) -> Row:
    if _same_call(theirs, ours):
        return Row("same", theirs, ours)
    return Row("changed", theirs, ours, list(differences(theirs.arguments, ours.arguments)))


def _same_call(theirs: ToolCall, ours: ToolCall) -> bool:
    if theirs.tool != ours.tool:
        return False
    if canonical(theirs.arguments) == canonical(ours.arguments):
        return True
    # The tape allows for defaults and for the experiment's rules, so one recording served to both is one call.
    served = all(call.source in (None, "recording") for call in (theirs, ours)) and ours.source is not None
    return served and canonical([theirs.result, theirs.error]) == canonical([ours.result, ours.error])


def text_difference(baseline: str, candidate: str) -> list[Piece]:
    theirs, ours = (re.findall(r"\w+|\s+|.", text) for text in (baseline, candidate))
    if max(len(theirs), len(ours)) > _MOST_WORDS:
        theirs, ours = baseline.splitlines(keepends=True), candidate.splitlines(keepends=True)
    pieces = []
    for tag, start, end, our_start, our_end in SequenceMatcher(None, theirs, ours).get_opcodes():
        if tag == "equal":
            pieces.append(Piece("same", "".join(theirs[start:end])))
        else:
            pieces += [Piece("removed", "".join(theirs[start:end])), Piece("added", "".join(ours[our_start:our_end]))]
    return [piece for piece in pieces if piece.text]
