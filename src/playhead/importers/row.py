"""Typed access to a record's fields, whether they came as JSON values or as the text of CSV cells."""

import ast
import math
from datetime import UTC, datetime, timedelta

from playhead.session import jsontext
from playhead.session.jsontext import Json

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NANOSECONDS = range(2**63)
_MAX_LITERAL = 16 << 20


class Row:
    """Each getter takes the names that a field has had, uses the first one that is set, and raises only ValueError."""

    def __init__(self, fields: dict[str, Json]) -> None:
        self.fields = fields

    def has(self, *names: str) -> bool:
        return any(name in self.fields for name in names)

    def get(self, *names: str) -> Json:
        for name in names:
            value = self.fields.get(name)
            if value is not None and value != "":
                return value
        return None

    def text(self, *names: str) -> str | None:
        value = self.get(*names)
        return None if value is None else jsontext.as_text(value)

    def required(self, *names: str) -> str:
        value = self.text(*names)
        if value is None:
            raise ValueError(f"`{names[0]}` is missing; export it too")
        return value

    def number(self, *names: str) -> int | float | None:
        value = self.get(*names)
        if value is None:
            return None
        number = jsontext.parse_or_text(value) if isinstance(value, str) else value
        if isinstance(number, float) and math.isfinite(number):
            return int(number) if number.is_integer() else number
        if isinstance(number, int):
            return number
        raise _wrong(names, "a number", value)

    def time(self, *names: str, unit: int | None = None) -> int:
        """Nanoseconds, or 0. Text with no zone is UTC. A number's `unit`, in nanoseconds, is told by its size."""
        value = self.get(*names)
        if value is None:
            return 0
        try:
            if isinstance(value, str) and not value.replace(".", "", 1).isdecimal():
                moment = datetime.fromisoformat(value.strip().removesuffix(" UTC"))
                since = moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH
                nanoseconds = since // timedelta(microseconds=1) * 1000
            else:
                count = self.number(*names) or 0
                unit = unit or (10**9 if count < 1e11 else 10**6 if count < 1e14 else 1000 if count < 1e17 else 1)
                nanoseconds = round(count * unit)
            if nanoseconds in _NANOSECONDS:
                return nanoseconds
        except (ValueError, OverflowError):
            pass
        raise _wrong(names, "a time such as 2026-07-20T13:31:26Z", value)

    def row(self, *names: str) -> "Row":
        value = structured(self.get(*names))
        if not isinstance(value, dict | None):
            raise _wrong(names, "an object", value)
        return Row(value or {})

    def loose_row(self, *names: str) -> "Row":
        """For a field in which users may put anything."""
        value = structured(self.get(*names))
        return Row(value if isinstance(value, dict) else {})

    def items(self, *names: str) -> list[Json]:
        value = structured(self.get(*names))
        if not isinstance(value, list | None):
            raise _wrong(names, "a list", value)
        return value or []

    def rows(self, *names: str) -> list["Row"]:
        return [Row({names[0]: item}).row(names[0]) for item in self.items(*names)]

    def under(self, prefix: str) -> dict[str, Json]:
        """An object that is either nested in the field `prefix`, or spread over fields named `prefix.key`."""
        start = f"{prefix}."
        spread = {key.removeprefix(start): value for key, value in self.fields.items() if key.startswith(start)}
        return self.loose_row(prefix).fields | spread if spread else self.loose_row(prefix).fields


def structured(value: Json) -> Json:
    """An object or a list that a table holds as text: JSON, maybe encoded twice, or the repr that pandas writes."""
    if not isinstance(value, str) or not value.startswith(("{", "[", '"', "null")):
        return value
    try:
        return structured(parsed) if (parsed := jsontext.parse(value)) != value else value
    except ValueError:
        if len(value) > _MAX_LITERAL:
            return value
    try:
        return jsontext.parse(jsontext.dump(ast.literal_eval(value)))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return value


def _wrong(names: tuple[str, ...], wanted: str, value: Json) -> ValueError:
    # Only short values are shown: a long one is a payload, which has not been masked yet.
    shown = jsontext.as_text(value)
    return ValueError(f"`{names[0]}` should be {wanted}" + (f", not {shown!r}" if len(shown) < 20 else ""))
