"""Why a call missed. Near recordings are shown and never served."""

import heapq
from itertools import islice
from typing import Literal

from playhead.session.differences import differences
from playhead.session.jsontext import Json, dump
from playhead.session.replay import Miss, Nearest
from playhead.tape.shelf import Entry

_SHOWN = 3
_DIFFERENCES = 20
_CHARACTERS = 2000  # similarity is quadratic in this


def nearest(actual: Json, candidates: list[tuple[Entry, Json]], used: set[Entry]) -> list[Nearest]:
    """Fewest differing fields first, then unused, then most alike as text. Both sides are as the rules left them."""
    from rapidfuzz.fuzz import ratio

    text = dump(actual)[:_CHARACTERS]
    ranked = []
    for entry, recorded in candidates:
        differing = list(islice(differences(recorded, actual), _DIFFERENCES))
        rank = len(differing), entry in used, -ratio(text, dump(recorded)[:_CHARACTERS])
        ranked.append((rank, Nearest(entry.call.tool, entry.call.arguments, differing, entry in used)))
    return [near for _, near in heapq.nsmallest(_SHOWN, ranked, key=lambda pair: pair[0])]


def explain(tool: str, arguments: Json, near: list[Nearest], matches: list[Entry], used: set[Entry]) -> Miss:
    reason: Literal["different", "exhausted", "unrecorded", "unservable"]
    if flawed := next((entry for entry in matches if entry not in used), None):
        reason, why = "unservable", f"its recorded result can't be served ({flawed.call.unservable})"
    elif matches:
        reason = "exhausted"
        why = f"its {len(matches)} recorded result(s) are used up; if it only reads, give it `reuse: true`"
    elif near and near[0].differences:
        fields = ", ".join(difference.path or "the arguments" for difference in near[0].differences)
        reason, why = "different", f"the nearest recording differs in {fields}"
    elif near:
        reason, why = "unrecorded", "it was recorded on another server"
    else:
        reason, why = "unrecorded", "the recording has no call of this tool"
    return Miss(
        tool=tool, arguments=arguments, reason=reason, message=f"{describe(tool, arguments)}: {why}", nearest=near
    )


def describe(tool: str, arguments: Json) -> str:
    text = dump(arguments)
    return f"{tool}({text if len(text) <= 200 else text[:200] + '…'})"
