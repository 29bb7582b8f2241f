"""What several built-ins share."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, TypeAlias

from msgspec import Meta

from playhead.evaluate.contract import Result
from playhead.session.differences import differences
from playhead.session.jsontext import Json, as_text, dump, parse, parse_or_text

Pointer: TypeAlias = Annotated[str, Meta(pattern=r"^(/|$)")]
Count: TypeAlias = Annotated[int, Meta(ge=0)]

_MOST_FAULTS = 5
_FENCED = re.compile(r"\s*```(?:json)?\n(.*)```\s*", re.DOTALL)


def verdict(faults: Iterable[str], hard: bool = False) -> Result:
    """Passes where there is no fault, and otherwise explains itself with the first few."""
    found = list(faults)
    more = [f"and {len(found) - _MOST_FAULTS} more"] if len(found) > _MOST_FAULTS else []
    return Result(not found, explanation="; ".join(found[:_MOST_FAULTS] + more) or None, hard=hard)


def short(value: Json, limit: int = 120) -> str:
    text = dump(value)
    return text if len(text) <= limit else f"{text[:limit]}…"


def listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def output_json(output: str) -> Json:
    """The output as JSON, with or without a Markdown fence around it. Raise ValueError where it is none."""
    fenced = _FENCED.fullmatch(output)
    return parse(fenced[1] if fenced else output)


def mismatches(expected: Json, output: str) -> list[str]:
    """Text must be equal but for space at its ends, and JSON but for layout, key order and 10 against 10.0."""
    if output.strip() == as_text(expected).strip():
        return []
    wanted = parse_or_text(expected) if isinstance(expected, str) else expected
    try:
        found = list(differences(wanted, output_json(output)))
    except ValueError:
        return [f"expected {short(expected)}, got {short(output)}"]
    return [
        f"{item.path or 'the output'}: expected {'nothing' if item.absent == 'recorded' else short(item.recorded)}, "
        f"got {'nothing' if item.absent == 'actual' else short(item.actual)}"
        for item in found
    ]


def check_patterns(patterns: Iterable[str]) -> None:
    for pattern in patterns:
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None


def load_schema(schema: Json, folder: Path) -> Json:
    """A JSON Schema, given in place or as the path of a file."""
    from jsonschema import SchemaError, validators

    if isinstance(schema, str):
        schema = parse((folder / schema).read_text(encoding="utf-8-sig"))
    try:
        validators.validator_for(schema).check_schema(schema)
    except (SchemaError, TypeError) as error:
        raise ValueError(f"the schema is not a JSON Schema: {str(error).splitlines()[0]}") from None
    return schema


def schema_faults(schema: Json, value: Json) -> list[str]:
    from jsonschema import validators
    from referencing import Registry

    # An empty registry, since the default one would fetch a remote `$ref`.
    validator = validators.validator_for(schema)(schema, registry=Registry())
    return [f"{error.json_path}: {error.message[:200]}" for error in validator.iter_errors(value)]
