"""JSON as agents write it: key order and big integers kept, half an emoji survived."""

import re
from typing import Any, TypeAlias

import msgspec

Json: TypeAlias = Any

# An escaped backslash and a whole pair are matched first, so that only a lone half reaches the group.
_ESCAPES = re.compile(rb"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE)


def parse(text: str | bytes) -> Json:
    """Raise ValueError unless `text` is JSON. A lone surrogate, which UTF-8 can't hold, becomes U+FFFD."""
    try:
        return msgspec.json.decode(text)
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None
    except msgspec.DecodeError as error:
        raw = text.encode() if isinstance(text, str) else text
        mended = _ESCAPES.sub(lambda match: rb"\ufffd" if match[1] else match[0], raw)
        if mended == raw:
            raise ValueError(str(error)) from None
        return parse(mended)


def parse_or_text(text: str) -> Json:
    try:
        return parse(text)
    except ValueError:
        return text


def dump(value: Json) -> str:
    return msgspec.json.encode(value).decode()


def as_text(value: Json) -> str:
    return value if isinstance(value, str) else dump(value)


def canonical(value: Json) -> bytes:
    """Equal for values that differ only in key order, or in 10 against 10.0."""
    return msgspec.json.encode(_whole_numbers(value), order="sorted")


def _whole_numbers(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_whole_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
