"""Rules on what the agent answered."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar, Literal

from msgspec import UNSET

from playhead.evaluate.builtins import Builtin
from playhead.evaluate.builtins.common import (
    Pointer,
    check_patterns,
    listed,
    load_schema,
    mismatches,
    output_json,
    schema_faults,
    short,
    verdict,
)
from playhead.evaluate.contract import Result
from playhead.session.differences import at_pointer
from playhead.session.jsontext import Json, as_text
from playhead.session.model import Session

JsonType = Literal["string", "number", "integer", "boolean", "object", "array", "null"]
Turns = Literal["last", "all"]

_TYPES = {str: "string", float: "number", int: "integer", bool: "boolean", dict: "object", list: "array"}


def _answers(session: Session, turns: Turns) -> str:
    return session.output if turns == "last" else "\n".join(turn.output for turn in session.turns)


class Contains(Builtin):
    text: str | list[str]
    absent: bool = False
    ignore_case: bool = False
    turns: Turns = "last"

    def __post_init__(self) -> None:
        if not (self.text and all(self.text)):
            raise ValueError("the text is empty, and every answer contains that")

    def __call__(self, session: Session) -> Result:
        fold = str.casefold if self.ignore_case else str
        answer = fold(_answers(session, self.turns))
        wrong = (text for text in listed(self.text) if (fold(text) in answer) == self.absent)
        return verdict(f"the answer {'holds' if self.absent else 'lacks'} {short(text)}" for text in wrong)


class Regex(Builtin):
    isolated: ClassVar[bool] = True
    pattern: str
    absent: bool = False
    turns: Turns = "last"

    def __post_init__(self) -> None:
        check_patterns([self.pattern])

    def __call__(self, session: Session) -> Result:
        found = re.search(self.pattern, _answers(session, self.turns))
        if self.absent:
            return verdict([f"the answer holds {short(found[0])}"] if found else [])
        return verdict([] if found else [f"nothing in the answer matches {self.pattern}"])


class JsonSchema(Builtin):
    isolated: ClassVar[bool] = True
    schema: str | dict[str, Json]

    def read_files(self, folder: Path) -> None:
        self.schema = load_schema(self.schema, folder)

    def __call__(self, session: Session) -> Result:
        try:
            answer = output_json(session.output)
        except ValueError:
            return verdict([f"the answer is not JSON: {short(session.output)}"])
        return verdict(schema_faults(self.schema, answer))


class OutputContract(Builtin):
    equals: Json = UNSET
    required: list[Pointer] = []
    types: dict[Pointer, JsonType] = {}

    def __post_init__(self) -> None:
        if self.equals is UNSET and not (self.required or self.types):
            raise ValueError("give at least one of equals, required, types")

    def __call__(self, session: Session) -> Result:
        faults = [] if self.equals is UNSET else mismatches(self.equals, session.output)
        return verdict([*faults, *self._field_faults(session.output)])

    def _field_faults(self, output: str) -> Iterator[str]:
        for pointer in dict.fromkeys([*self.required, *self.types]):
            try:
                value = at_pointer(output_json(output), pointer)
            except ValueError:
                yield f"the answer is not JSON: {short(output)}"
                return
            except LookupError:
                yield f"{pointer} is missing"
                continue
            found = "integer" if isinstance(value, float) and value.is_integer() else _TYPES.get(type(value), "null")
            wanted = self.types.get(pointer, found)
            if wanted != found and (wanted, found) != ("number", "integer"):
                yield f"{pointer} is {found}, not {wanted}"


class EqualsReference(Builtin):
    def __call__(self, session: Session, reference: Json) -> Result:
        return verdict(mismatches(reference, session.output))


class ContainsReference(Builtin):
    ignore_case: bool = False

    def __call__(self, session: Session, reference: Json) -> Result:
        texts = [as_text(item) for item in (reference if isinstance(reference, list) else [reference])]
        return Contains(texts, ignore_case=self.ignore_case)(session)


class NoError(Builtin):
    def __call__(self, session: Session) -> Result:
        errors = [turn.error for turn in session.turns if turn.error]
        return verdict(errors or (["the session ended in an error"] if session.status == "error" else []))
