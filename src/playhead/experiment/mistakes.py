"""Pydantic's errors as a few sentences, each naming a key and its remedy."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from playhead.session.jsontext import Json

Key = tuple[str | int, ...]

_SHAPES = {
    "model_type": "a section of keys",
    "model_attributes_type": "a section of keys",
    "dict_type": "a section of keys",
    "list_type": "a list, such as [a, b]",
    "string_type": "text",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number",
}


@dataclass
class _Mistake:
    key: Key
    branches: list[tuple[Key, str]]  # at each union on the way: where it is, and the member that was tried
    error: ErrorDetails

    @property
    def expected(self) -> str | None:
        if self.error["type"] == "literal_error":
            return str(self.error["ctx"]["expected"]).replace("'", "`")
        return _SHAPES.get(self.error["type"])


def explain(error: ValidationError, model: type[BaseModel], written: Json) -> list[str]:
    mistakes = _closest_members([_locate(details, written) for details in error.errors()], 0)
    meant = {(*mistake.key[:-1], _meant(mistake, model)) for mistake in mistakes}
    lines: dict[Key, str] = {}
    for mistake in mistakes:
        if mistake.error["type"] != "missing" or mistake.key not in meant:
            lines.setdefault(mistake.key, _sentence(mistake, mistakes, model))
    return list(lines.values())


def _locate(error: ErrorDetails, written: Json) -> _Mistake:
    """Pydantic's location mixes keys with the names of union members. Only keys occur in what was written."""
    mistake = _Mistake((), [], error)
    for index, part in enumerate(error["loc"], 1):
        if (isinstance(written, dict) and part in written) or (isinstance(written, list) and isinstance(part, int)):
            mistake.key, written = (*mistake.key, part), written[part]  # type: ignore[index]
        elif error["type"] == "missing" and index == len(error["loc"]):
            mistake.key = (*mistake.key, part)
        else:
            mistake.branches.append((mistake.key, str(part)))
    return mistake


def _closest_members(mistakes: list[_Mistake], depth: int) -> list[_Mistake]:
    """Keep, of each union, the member that the user came closest to."""
    kept = [mistake for mistake in mistakes if len(mistake.branches) <= depth]
    unions: dict[Key, dict[str, list[_Mistake]]] = {}
    for mistake in mistakes:
        if len(mistake.branches) > depth:
            key, member = mistake.branches[depth]
            unions.setdefault(key, {}).setdefault(member, []).append(mistake)
    for key, members in unions.items():
        tried = [_closest_members(group, depth + 1) for group in members.values()]
        right_shape = [group for group in tried if not any(item.key == key and item.expected for item in group)]
        kept += min(right_shape, key=_distance) if right_shape else [item for group in tried for item in group]
    return kept


def _distance(mistakes: list[_Mistake]) -> tuple[int, int]:
    missing = [str(item.key[-1]) for item in mistakes if item.error["type"] == "missing"]
    unknown = [str(item.key[-1]) for item in mistakes if item.error["type"] == "extra_forbidden"]
    return len(missing) - sum(bool(get_close_matches(name, unknown)) for name in missing), len(mistakes)


def _meant(mistake: _Mistake, model: type[BaseModel]) -> str | None:
    if mistake.error["type"] != "extra_forbidden":
        return None
    name = str(mistake.key[-1])
    others = [key for key in _keys(model, mistake.key[:-1]) if key != name]
    return next(iter(get_close_matches(name.lower(), others)), None)


def _sentence(mistake: _Mistake, mistakes: list[_Mistake], model: type[BaseModel]) -> str:
    name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in mistake.key).lstrip(".")
    if mistake.error["type"] == "missing":
        return f"`{name}` is missing. Add it."
    if mistake.error["type"] == "extra_forbidden":
        keys = _keys(model, mistake.key[:-1])
        if mistake.key[-1] in keys:
            return f"`{name}` doesn't go with the keys beside it. Remove it."
        meant = _meant(mistake, model)
        remedy = f"Did you mean `{meant}`?" if meant else f"The keys here are: {', '.join(keys)}."
        return f"`{name}` is not a setting. {remedy}"
    if mistake.expected:
        shapes = dict.fromkeys(item.expected for item in mistakes if item.key == mistake.key and item.expected)
        return f"`{name}` must be {' or '.join(shapes)}."
    message = mistake.error["msg"].removeprefix("Value error, ").replace("Input should", "it must").rstrip(".")
    return f"`{name}`: {message}." if name else f"{message}."


def _keys(annotation: Any, key: Key) -> list[str]:
    return list(dict.fromkeys(_walk(annotation, key)))


def _walk(annotation: Any, key: Key) -> Iterator[str]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = {field.alias or name: field for name, field in annotation.model_fields.items() if not field.exclude}
        if not key:
            yield from fields
        elif key[0] in fields:
            yield from _walk(fields[str(key[0])].annotation, key[1:])
    elif getattr(annotation, "__origin__", None) in (dict, list):
        if key:
            yield from _walk(get_args(annotation)[-1], key[1:])
    else:
        for member in get_args(annotation):
            yield from _walk(member, key)
