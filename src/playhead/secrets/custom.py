"""A user's own patterns. They can match anything, so JSON is taken apart first, to keep it valid."""

import re
from collections.abc import Iterable

from playhead.secrets.names import MASK
from playhead.session import jsontext
from playhead.session.errors import UsageError

_SCALAR = re.compile(r'"(?:[^"\\]++|\\.)*+"|-?\d[\d.eE+-]*')
_LITERAL_START = re.compile(r"(?:\\b)?([A-Za-z0-9_-]{3,})(?![?*{])")


class CustomPatterns:
    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = [_compile(pattern) for pattern in patterns]
        starts = [None if "|" in each.pattern else _LITERAL_START.match(each.pattern) for each in self._patterns]
        self.clues = tuple(start[1] for start in starts if start)
        self.match_without_clue = not all(starts)

    def mask(self, text: str) -> str:
        if not self._patterns:
            return text
        if not _is_json(text):
            return self._substitute(text)
        within = _SCALAR.sub(self._mask_scalar, text)
        across = self._substitute(within)  # a pattern may look at the key as well as the value
        return across if across == within or _is_json(across) else within

    def _mask_scalar(self, scalar: re.Match[str]) -> str:
        value = jsontext.parse(scalar[0]) if scalar[0].startswith('"') else scalar[0]
        masked = self.mask(value)
        return scalar[0] if masked == value else jsontext.dump(masked)

    def _substitute(self, text: str) -> str:
        for pattern in self._patterns:
            text = MASK.join(pattern.sub(_mask_match, piece) for piece in text.split(MASK))
        return text


def _mask_match(match: re.Match[str]) -> str:
    start, end = match.span("secret" if "secret" in match.re.groupindex else 0)
    return match.string[match.start() : start] + MASK + match.string[end : match.end()] if end > start else match[0]


def _is_json(text: str) -> bool:
    return text.lstrip().startswith(("{", "[", '"')) and jsontext.parse_or_text(text) is not text


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise UsageError(f"The mask pattern {pattern!r} is not a regular expression: {error}.") from None
