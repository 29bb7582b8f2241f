"""What of a call's arguments counts when it is matched."""

import re
from collections.abc import Callable
from functools import partial

from playhead.experiment.tools import Mask, Normaliser, Round, ToolRule
from playhead.session.differences import at_pointer, pointer_parts
from playhead.session.jsontext import Json, canonical

_IGNORED = object()


def comparable(arguments: Json, rule: ToolRule, *schemas: Json) -> Json:
    """The arguments with the schemas' defaults filled in, earlier schemas first, and the rule applied."""
    for schema in schemas:
        arguments = _with_defaults(arguments, schema, schema)
    for pointer in rule.ignore:
        arguments = _rewrite(arguments, pointer_parts(pointer), lambda _: _IGNORED)
    for pointer, normalisers in rule.normalise.items():
        for normaliser in normalisers:
            arguments = _rewrite(arguments, pointer_parts(pointer), partial(normalised, normaliser))
    return arguments


def normalised(normaliser: Normaliser, value: Json) -> Json:
    match normaliser, value:
        case "lowercase", str():
            return value.casefold()
        case "whitespace", str():
            return " ".join(value.split())
        case "words", str():
            return " ".join(sorted(re.findall(r"\w+", value.casefold())))
        case "sort", list():
            return sorted(value, key=canonical)
        case Mask(mask=pattern), str():
            return pattern.sub("…", value)
        case Round(round=digits), float() | int() if not isinstance(value, bool):
            return round(value, digits)
    return value


def is_subset(part: Json, whole: Json) -> bool:
    if isinstance(part, dict) and isinstance(whole, dict):
        return all(key in whole and is_subset(value, whole[key]) for key, value in part.items())
    return canonical(part) == canonical(whole)


def _rewrite(value: Json, parts: list[str], change: Callable[[Json], Json]) -> Json:
    if not parts:
        return change(value)
    if not isinstance(value, dict | list):
        return value
    items = value.items() if isinstance(value, dict) else enumerate(value)
    changed = ((key, _rewrite(item, parts[1:], change) if parts[0] in ("*", str(key)) else item) for key, item in items)
    kept = {key: item for key, item in changed if item is not _IGNORED}
    return kept if isinstance(value, dict) else list(kept.values())


def _with_defaults(value: Json, schema: Json, root: Json) -> Json:
    schema = _definition(schema, root)
    if isinstance(value, list):
        return [_with_defaults(item, schema.get("items"), root) for item in value]
    properties = schema.get("properties")
    if not isinstance(value, dict) or not isinstance(properties, dict):
        return value
    defaults = {name: field["default"] for name, field in properties.items() if _has(field, "default")}
    return defaults | {name: _with_defaults(item, properties.get(name), root) for name, item in value.items()}


def _definition(schema: Json, root: Json) -> dict[str, Json]:
    """See through "this or null" and a reference. Other unions give no defaults, since the member is unknown."""
    if _has(schema, "anyOf") and isinstance(schema["anyOf"], list):
        members = [member for member in schema["anyOf"] if member != {"type": "null"}]
        schema = members[0] if len(members) == 1 else None
    if _has(schema, "$ref"):
        try:
            schema = at_pointer(root, str(schema["$ref"]))
        except LookupError:
            return {}
    return schema if isinstance(schema, dict) else {}


def _has(schema: Json, keyword: str) -> bool:
    return isinstance(schema, dict) and keyword in schema
