"""Text that changes from one run to the next by itself."""

import re

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
# Where two could match at one place, the earlier wins.
PATTERNS = {
    "uuid": r"[0-9a-fA-F]{8}(?:-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}",
    "timestamp": r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?",
    "date": r"\d{4}-\d\d-\d\d",
    "slashed_date": r"\d\d?/\d\d?/\d{4}",
    "worded_date": rf"(?:{_MONTH} \d\d?,|\d\d? {_MONTH}) \d{{4}}",
    "time": r"\d\d?:\d\d(?::\d\d)?(?: ?[AP]M)?",
    "weekday": r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day",
}
_ANY = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in PATTERNS.items()))


def volatile_changes(recorded: str, actual: str) -> list[re.Match[str]]:
    """The parts of `actual` that differ, if the texts differ only in dates, times and UUIDs. Else none."""
    if _ANY.sub(_kind, recorded) != _ANY.sub(_kind, actual):
        return []
    pairs = zip(_ANY.finditer(recorded), _ANY.finditer(actual), strict=False)
    return [ours for theirs, ours in pairs if theirs[0] != ours[0]]


def only_volatile(text: str) -> re.Match[str] | None:
    return _ANY.fullmatch(text)


def pattern_of(part: re.Match[str]) -> str:
    return PATTERNS[str(part.lastgroup)]


def _kind(part: re.Match[str]) -> str:
    return f"\0{part.lastgroup}\0"
