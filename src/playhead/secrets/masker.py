"""Masking text and JSON values. Every secret becomes the same mask, so a masked call matches under any key."""

import os
import re
from collections.abc import Iterable, Iterator

from playhead.secrets.assignments import Edit, assigned_secrets
from playhead.secrets.custom import CustomPatterns
from playhead.secrets.names import MASK, STEMS, Names
from playhead.secrets.scanner import scanner_for
from playhead.secrets.shapes import SHAPES
from playhead.session.jsontext import Json


class Masker:
    """`patterns` (regular expressions) and `names` (endings of keys) add to the defaults.

    So does PLAYHEAD_MASK, which is read here so that no way into the store or a replay can leave it out.
    """

    def __init__(self, patterns: Iterable[str] = (), names: Iterable[str] = ()) -> None:
        names = list(names)
        self._names = Names(names)
        self._custom = CustomPatterns(dict.fromkeys([*patterns, *_patterns_from_environment()]))
        stems = "|".join([STEMS, *("[-_. ]?".join(map(re.escape, re.sub(r"[-_. ]", "", name))) for name in names)])
        # In protobuf, \x12 follows an attribute's key. A brace starts a schema or an object, never a secret.
        named = rf"""(?i)(?:{stems})(?:\x12|\\*["']? *[:=] *[^{{ ])"""
        self._clues = (*(shape.clue for shape in SHAPES), named, *self._custom.clues)

    def text(self, text: str) -> str:
        raw = text.encode(errors="surrogatepass")
        hits = scanner_for(self._clues).hits(raw)
        if hits:
            text = _apply(raw, self._edits(raw, hits)).decode(errors="surrogatepass")
        return self._custom.mask(text) if hits or self._custom.match_without_clue else text

    def value(self, value: Json, name: str = "") -> Json:
        """A masked copy of a JSON value. `name` is the key that it was found under."""
        if isinstance(value, str):
            return MASK if self._names.hides(name, value) else self.text(value)
        if isinstance(value, dict):
            return {self.value(key): self.value(item, str(key)) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.value(item, name if isinstance(item, str) else "") for item in value]
        if isinstance(value, int | float) and not isinstance(value, bool):
            digits = str(value)
            masked = MASK if self._names.hides(name, digits) else self._custom.mask(digits)
            return value if masked == digits else masked
        return value

    def suspects(self, encoded: bytes) -> bool:
        """False only if there is nothing to mask in this text or serialised OTLP message."""
        return self._custom.match_without_clue or scanner_for(self._clues).has_clue(encoded)

    def _edits(self, text: bytes, hits: list[tuple[int, int]]) -> Iterator[Edit]:
        reached = 0
        for start, clue in hits:
            edits: list[Edit] = []
            if start < reached:
                continue
            if clue == len(SHAPES):
                edits += assigned_secrets(text, start, self._names)
            elif clue < len(SHAPES) and (match := SHAPES[clue].pattern.match(text, start)):
                edits.append(Edit(*match.span(1)))
            if edits:
                reached = edits[-1].end
                yield from edits


def _patterns_from_environment() -> list[str]:
    return [line.strip() for line in os.environ.get("PLAYHEAD_MASK", "").splitlines() if line.strip()]


def _apply(text: bytes, edits: Iterable[Edit]) -> bytes:
    pieces, position = [], 0
    for edit in edits:
        pieces += [text[position : edit.start], edit.replacement]
        position = edit.end
    return b"".join([*pieces, text[position:]])
