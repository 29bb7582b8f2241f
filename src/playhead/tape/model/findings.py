"""How a request compares with a recorded one. Spans are lossy, so a field may be neither equal nor different."""

from msgspec import Struct

from playhead.session.jsontext import Json, as_text
from playhead.session.replay import Difference

_AROUND = 30


class Findings(Struct):
    different: list[Difference] = []
    unknown: list[str] = []  # sent now, and absent from the spans
    unchecked: list[str] = []  # not sent now, and the spans can't show whether it was then

    def unrecorded(self, path: str, sent: Json) -> None:
        (self.unknown if sent else self.unchecked).append(path)


def describe(difference: Difference) -> str:
    if difference.absent == "recorded":
        return f"{difference.path} is new: {_excerpt(as_text(difference.actual), 0)}"
    if difference.absent == "actual":
        return f"{difference.path} is gone: {_excerpt(as_text(difference.recorded), 0)}"
    was, now = as_text(difference.recorded), as_text(difference.actual)
    at = next((index for index, (a, b) in enumerate(zip(was, now, strict=False)) if a != b), min(len(was), len(now)))
    return f"{difference.path} was {_excerpt(was, at)} and is now {_excerpt(now, at)}"


def _excerpt(text: str, at: int) -> str:
    start = max(min(at - _AROUND, len(text) - 2 * _AROUND), 0)
    end = start + 2 * _AROUND
    return repr(("…" if start else "") + text[start:end] + ("…" if end < len(text) else ""))
