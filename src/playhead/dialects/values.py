"""Values as producers write them: JSON, Python reprs, and the placeholders that stand where a value was."""

import ast
import re
import warnings
from typing import Literal, TypeAlias

from playhead.secrets.names import MASK
from playhead.session import jsontext
from playhead.session.jsontext import Json

Damage: TypeAlias = Literal["scrubbed", "truncated"]

_LONGEST_REPR = 1 << 20
_JSON_START = re.compile(r'\s*(?:\{\s*"|\[\s*["{\[]|\[\s*-?\d+(?:\.\d+)?,)')
_OBJECT_REPR = re.compile(
    r"[A-Za-z_][\w.]*\(\w+=.*\)|(?:[A-Z][a-z]+){2,}\((?:\)|\w+=.*)"
    r"|<[\w.<>]+ .*\bat 0x[0-9a-f]+>|\w+=(?:'|\[|None).* \w+=.*",
    re.DOTALL,
)
# These could be somebody's data, so they count only as a whole value.
_SCRUBBED_VALUE = re.compile(r'(?:^|")(?:\[REDACTED\]|\[redacted\]|<redacted>|<elided>|\*\*\*\*)(?:$|\\*")')
_CUT_MARK = re.compile(
    r'(?:\.\.\.|…) ?[\[(<]truncated[^\])>"]{0,40}[\])>](?:$|\\*")|<truncated due to size|"\[MaxDepth\]'
    r"|(?:\.\.\.|…) ?\(litellm_truncated"
)


def decode(value: Json) -> Json:
    """What a text spells as JSON, or else as a Python literal. Anything else stays as it is."""
    if not isinstance(value, str):
        return value
    try:
        return jsontext.parse(value)
    except ValueError:
        literal = from_repr(value)
        return value if literal is None else literal


def structure(value: Json) -> Json:
    """As `decode`, for where only an object or a list is of use. It may have been encoded twice."""
    if isinstance(value, str) and value.startswith('"'):
        value = decode(value)
    return decode(value) if isinstance(value, str) and value.lstrip()[:1] in ("{", "[") else value


def from_repr(text: str) -> Json:
    """The dict or list that `text` is the repr of, or None."""
    if not text.startswith(("{", "[")) or not text.endswith(("}", "]")) or len(text) > _LONGEST_REPR:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # about escapes, as if this were source code
            return jsontext.parse(jsontext.dump(ast.literal_eval(text)))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None


def is_object_repr(text: str) -> bool:
    return bool(_OBJECT_REPR.fullmatch(text[:200] + text[200:][-200:]))


def is_cut_json(text: str) -> bool:
    if not _JSON_START.match(text):
        return False
    try:
        jsontext.parse(text)
    except ValueError as error:
        return "truncated" in str(error)
    return False


def placeholder_in(text: str) -> Damage | None:
    # This runs on every new message, and `in` is many times quicker than a pattern.
    if "[Scrubbed due to" in text or "__REDACTED__" in text:
        return "scrubbed"
    suspect = len(text) < 12 or "REDACTED]" in text or "redacted" in text or '"****' in text or '"<elided>' in text
    if suspect and _SCRUBBED_VALUE.search(text):
        return "scrubbed"
    if ("truncated" in text or "[MaxDepth]" in text) and _CUT_MARK.search(text):
        return "truncated"
    return None


def identifier(value: Json) -> str | None:
    """An id that can be grouped on. Placeholders are not: they would join strangers' conversations."""
    if not isinstance(value, str | int) or isinstance(value, bool):
        return None
    text = str(value).strip('"')
    return None if text in ("", "null", "None", "undefined") or MASK in text or placeholder_in(text) else text


def number(value: Json) -> float | None:
    """A count or a price, which some exports hold as text."""
    if isinstance(value, str):
        value = jsontext.parse_or_text(value)
    return value if isinstance(value, int | float) and 0 <= value < 2**53 else None
