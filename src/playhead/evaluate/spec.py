"""One entry of `evaluators`: what to call, with which parameters, and how its results count."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches

import msgspec
from msgspec import Struct

from playhead.evaluate.contract import Settings
from playhead.session.errors import UsageError
from playhead.session.jsontext import Json

SETTINGS = tuple(Settings.__annotations__)


class Spec(Struct):
    target: str  # a built-in's name, `file.py:function` or `module:function`
    parameters: Json = None  # a mapping, or the value of the first parameter
    settings: Settings = {}


def read_spec(entry: Json) -> Spec:
    if isinstance(entry, str):
        return Spec(entry)
    targets = [key for key in entry if key not in SETTINGS] if isinstance(entry, Mapping) else []
    if len(targets) != 1 or not isinstance(targets[0], str):
        raise UsageError(
            f"evaluators: {entry!r} must name one evaluator, as in `checks.py:function` or `contains: R-`. "
            f"Indent its parameters under it; only these go beside it: {', '.join(SETTINGS)}."
        )
    target = targets[0]
    return Spec(target, entry[target], read_settings({key: entry[key] for key in entry if key != target}, target))


def read_settings(settings: Mapping[str, Json], target: str) -> Settings:
    for key in settings:
        if key not in SETTINGS:
            raise UsageError(f"Evaluator {target} has no setting {key!r}. {choices(key, SETTINGS)}")
    try:
        return msgspec.convert(settings, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"Evaluator {target} has a wrong setting: {error}.") from None


def choices(wrong: str, known: Iterable[str]) -> str:
    names = sorted(known)
    close = get_close_matches(str(wrong), names, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(names) or '(none)'}."
