r"""Values that follow a secret's name in text: JSON at any depth of escaping, Python reprs, headers, variables.

Nothing is parsed and written again, so the text around a secret keeps every byte, and text that was cut short
is masked like the rest. A quote's depth is told by the backslashes before it: `"`, `\"`, `\\\"` and so on.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from playhead.secrets.names import MASK, Names

MASK_BYTES = MASK.encode()

_NAME_BACKWARDS = re.compile(rb"(?:(?![nrt]\\)[\w.-])*")
_SEPARATOR = re.compile(rb"""(?P<name>[^\\"':=]*?)(?P<quote>\\*["'])? *(?P<sign>=>|[:=])(?P<space>[ \t]*)""")
_GAP = rb"(?:\s|\\+[nrt])*+"
_OPENING = re.compile(_GAP + rb"""(?P<list>\[%s)?b?(?P<escapes>\\*)(?P<mark>["'])""" % _GAP)
_NEXT_ITEM = re.compile(_GAP + rb""",%s(?P<escapes>\\*)(?P<mark>["'])""" % _GAP)
_QUOTES = re.compile(rb"""(?<!\\)(\\*+)(["'])""")
_NUMBER = re.compile(rb"-?\d[\d.eE+-]*")
_SCHEME = re.compile(rb"(?i)(?:basic|bearer|token|apikey|api-key|key|bot|negotiate|ntlm) +")
_WORD = re.compile(rb"""[^\s"'\\&,;<>(){}\[\]`]{1,4096}+(?![(\[])""")
_LINE = re.compile(rb"""[^\r\n"'\\]{1,8192}""")
_PLACEHOLDER = re.compile(rb"(?i)none|null|true|false|[$=%*].*|(?:self|os|process|settings|config|args)\..*")
_PROSE = re.compile(rb"[^\d_@#$%^+=]{0,15}|.{0,5}")


class Edit(NamedTuple):
    start: int
    end: int
    replacement: bytes = MASK_BYTES


def assigned_secrets(text: bytes, stem_start: int, names: Names) -> Iterator[Edit]:
    """The secrets given to the name whose ending, such as "token", starts at `stem_start`."""
    separator = _SEPARATOR.match(text, stem_start)
    before = _NAME_BACKWARDS.match(text[max(0, stem_start - 60) : stem_start][::-1])
    if not separator or not before:
        return
    name = (before[0][::-1] + separator["name"]).decode(errors="replace")
    if names.test_for(name):
        for edit in _values(text, separator, name):
            if names.hides(name, text[edit.start : edit.end].decode(errors="replace")):
                yield edit


def _values(text: bytes, separator: re.Match[bytes], name: str) -> Iterator[Edit]:
    quote, start = separator["quote"], separator.end()
    if quote and separator["sign"] == b":" and (number := _NUMBER.match(text, start)):
        yield Edit(*number.span(), quote + MASK_BYTES + quote)
    elif opening := _OPENING.match(text, start):
        if quote or not _ends_a_string(text, opening):
            yield from _strings(text, opening)
    elif not quote:
        yield from _bare_value(text, separator, name)


def _ends_a_string(text: bytes, opening: re.Match[bytes]) -> bool:
    """In `{"prompt": "Password:", "n": 1}`, the quote after the colon opens nothing."""
    following = text[opening.end() : opening.end() + 1]
    return following in b",:}])\\\"' \t\r\n"


def _strings(text: bytes, opening: re.Match[bytes]) -> Iterator[Edit]:
    item: re.Match[bytes] | None = opening
    while item:
        end, after = _string_end(text, item)
        yield Edit(item.end(), end)
        item = _NEXT_ITEM.match(text, after) if opening["list"] else None


def _string_end(text: bytes, opening: re.Match[bytes]) -> tuple[int, int]:
    """Where the string's content ends, and where its closing quote does."""
    own = len(opening["escapes"])
    for quote in _QUOTES.finditer(text, opening.end()):
        run = len(quote[1])
        escapes = run & ~(run + 1)  # the rest of the run is escaped backslashes
        if opening["mark"] == b"'" and quote[2] == b'"':
            return quote.start(), quote.end()  # it may close a JSON string around the repr
        if quote[2] == opening["mark"] and escapes <= own:
            return quote.end() - 1 - escapes, quote.end()
    return len(text), len(text)


def _bare_value(text: bytes, separator: re.Match[bytes], name: str) -> Iterator[Edit]:
    start, name = separator.end(), name.lower()
    if name.endswith("cookie"):
        if line := _LINE.match(text, start):
            yield Edit(*line.span())
        return
    scheme = _SCHEME.match(text, start) if name.endswith("authorization") else None
    word = _WORD.match(text, scheme.end() if scheme else start)
    if not word or _PLACEHOLDER.fullmatch(word[0]) or word[0].lower() == name.encode():
        return
    in_prose = not scheme and (separator["sign"] == b":" or separator["space"])
    if not (in_prose and _PROSE.fullmatch(word[0])):
        yield Edit(*word.span())
