"""The narrowest rule for one differing field. A rule that could hide a real change is never proposed."""

import re
from datetime import UTC, datetime

from msgspec import Struct

from playhead.experiment.tools import Mask, Normaliser, Round
from playhead.misses.volatile import only_volatile, pattern_of, volatile_changes
from playhead.session.differences import at_pointer, child_pointer, pointer_parts
from playhead.session.jsontext import Json, canonical, dump
from playhead.session.model import Session
from playhead.session.replay import Difference
from playhead.tape.keys import normalised

_ON_TEXT: tuple[tuple[Normaliser, ...], ...] = (("whitespace",), ("lowercase",), ("whitespace", "lowercase"))
_GENERATED = re.compile(r"(?i)(request|trace|span|correlation|idempotency)[-_]?(id|key)$|nonce$")
_WORDING = re.compile(r"(?i)/(q|query|search|question|keywords?|reason|summary|thought)$")
_WITH_DIGIT = re.compile(r"\S*\d\S*")
_DAY = 86_400


class Fix(Struct, frozen=True):
    """With no normaliser, the field is ignored."""

    pointer: str
    normalisers: tuple[Normaliser, ...] = ()


def fix_for(difference: Difference, recorded: Json, actual: Json, replay: Session) -> Fix | None:
    """`recorded` and `actual` are the two calls' whole arguments."""
    if not difference.path:
        return None
    if reordered := _reordered_list(difference.path, recorded, actual):
        return Fix(_for_every_item(reordered, actual), ("sort",))
    pointer = _for_every_item(difference.path, recorded if difference.absent == "actual" else actual)
    old, new = difference.recorded, difference.actual
    if isinstance(old, str) and isinstance(new, str):
        return _text_fix(pointer, old, new, replay)
    if isinstance(old, float | int) and isinstance(new, float) and not isinstance(old, bool):
        for digits in (9, 6):
            if round(old, digits) == round(new, digits):
                return Fix(pointer, (Round(round=digits),))
    part = only_volatile(new) if isinstance(new, str) else None
    made_afresh = _GENERATED.search(pointer) or _is_now(new, replay) or (part and _is_fresh(part, replay))
    return Fix(pointer) if made_afresh else None


def _text_fix(pointer: str, old: str, new: str, replay: Session) -> Fix | None:
    for normalisers in _ON_TEXT:
        if _apply(normalisers, old) == _apply(normalisers, new):
            return Fix(pointer, normalisers)
    if (changes := volatile_changes(old, new)) and all(_is_fresh(part, replay) for part in changes):
        patterns = dict.fromkeys(pattern_of(part) for part in changes)
        masks = tuple(Mask(mask=re.compile(pattern)) for pattern in patterns)
        return Fix(pointer) if only_volatile(new) else Fix(pointer, masks)
    if _GENERATED.search(pointer):
        return Fix(pointer)
    is_wording = _WORDING.search(pointer) or min(len(old.split()), len(new.split())) >= 4
    if not is_wording or _figures(old) != _figures(new):
        return None
    return Fix(pointer, ("words",)) if normalised("words", old) == normalised("words", new) else Fix(pointer)


def _figures(text: str) -> set[str]:
    """Amounts and ids, which rewording leaves alone."""
    return {word.strip(".,;:!?()\"'") for word in _WITH_DIGIT.findall(text)}


def _is_fresh(part: re.Match[str], replay: Session) -> bool:
    """Whether it came from the clock or a random generator, and not from the user or a tool."""
    if part.lastgroup == "uuid":
        return part[0] not in dump([[turn.input for turn in replay.turns], [call.result for call in replay.tool_calls]])
    try:
        moment = datetime.fromisoformat(part[0])
    except ValueError:
        return False
    if part.lastgroup == "date":
        return moment.date() == datetime.fromtimestamp(replay.start_ns / 1e9, UTC).date()
    return _is_now(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), replay)


def _is_now(value: Json, replay: Session) -> bool:
    """In seconds, milliseconds, microseconds or nanoseconds, and in any time zone."""
    now = replay.start_ns / 1e9
    return isinstance(value, int | float) and any(abs(value / 1000**unit - now) < _DAY / 2 for unit in range(4))


def _apply(normalisers: tuple[Normaliser, ...], value: Json) -> Json:
    for normaliser in normalisers:
        value = normalised(normaliser, value)
    return value


def _reordered_list(path: str, recorded: Json, actual: Json) -> str | None:
    while path := path.rpartition("/")[0]:
        old, new = _at(recorded, path), _at(actual, path)
        if isinstance(old, list) and canonical(normalised("sort", old)) == canonical(normalised("sort", new)):
            return path
    return None


def _for_every_item(path: str, arguments: Json) -> str:
    exact = general = ""
    for part in pointer_parts(path):
        general = child_pointer(general, "*" if isinstance(_at(arguments, exact), list) else part)
        exact = child_pointer(exact, part)
    return general


def _at(value: Json, pointer: str) -> Json:
    try:
        return at_pointer(value, pointer)
    except LookupError:
        return None
