"""Where two JSON values differ, by JSON Pointer."""

from collections.abc import Iterator

from playhead.session.jsontext import Json, canonical
from playhead.session.replay import Difference


def pointer_parts(pointer: str) -> list[str]:
    return [part.replace("~1", "/").replace("~0", "~") for part in pointer.split("/")[1:]]


def child_pointer(pointer: str, key: str | int) -> str:
    return f"{pointer}/{str(key).replace('~', '~0').replace('/', '~1')}"


def at_pointer(value: Json, pointer: str) -> Json:
    """Raise LookupError where nothing is there."""
    for part in pointer_parts(pointer):
        if isinstance(value, list) and part.removeprefix("-").isdecimal():
            value = value[int(part)]
        elif isinstance(value, dict):
            value = value[part]
        else:
            raise LookupError(pointer)
    return value


def differences(recorded: Json, actual: Json, path: str = "") -> Iterator[Difference]:
    """Lists of unequal length differ as a whole, since their items don't pair up."""
    if isinstance(recorded, dict) and isinstance(actual, dict):
        for key in recorded | actual:
            at = child_pointer(path, key)
            if key not in actual:
                yield Difference(at, recorded=recorded[key], absent="actual")
            elif key not in recorded:
                yield Difference(at, actual=actual[key], absent="recorded")
            else:
                yield from differences(recorded[key], actual[key], at)
    elif isinstance(recorded, list) and isinstance(actual, list) and len(recorded) == len(actual):
        for index, (theirs, ours) in enumerate(zip(recorded, actual, strict=True)):
            yield from differences(theirs, ours, child_pointer(path, index))
    elif canonical(recorded) != canonical(actual):
        yield Difference(path, recorded, actual)
