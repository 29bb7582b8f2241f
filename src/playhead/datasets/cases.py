"""From rows to cases."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from playhead.datasets.rows import column_key, read_rows
from playhead.session.cases import Case, Cohort
from playhead.session.cohort_file import cohort_digest
from playhead.session.errors import UsageError
from playhead.session.jsontext import Json, as_text, canonical
from playhead.session.model import Session, Turn

AGENT = "dataset"

# Where a row has several, the first wins.
_USUAL_NAMES = {
    "id": ("id", "case_id", "name"),
    "input": ("input", "inputs", "turns", "question", "prompt", "query"),
    "reference": ("reference", "expected", "expected_output", "ground_truth", "answer", "target", "label", "outputs"),
    "split": ("split",),
}


@dataclass(frozen=True)
class Columns:
    """Each column's name, where it is none of the usual ones."""

    id: str | None = None
    input: str | None = None
    reference: str | None = None
    split: str | None = None

    def names(self, role: str) -> tuple[str, ...]:
        given = getattr(self, role)
        return (column_key(given),) if given else _USUAL_NAMES[role]


def read_dataset(path: Path, split: str | None = None, columns: Columns | None = None) -> Cohort:
    """An unstored cohort, of version 0. Raise UsageError for any row that could not be a case."""
    try:
        cases = _read_cases(path, columns or Columns())
    except ValueError as error:
        raise UsageError(f"{path}: {error}.") from None
    return select_split(Cohort(name=path.stem, version=0, digest=cohort_digest(cases), cases=cases), split)


def select_split(cohort: Cohort, split: str | None) -> Cohort:
    if split is None:
        return cohort
    cases = [case for case in cohort.cases if (case.split or "").casefold() == split.casefold()]
    if not cases:
        splits = ", ".join(sorted({case.split for case in cohort.cases if case.split})) or "none"
        raise UsageError(f"{cohort.name} has no case in the split {split!r}. Its splits: {splits}.")
    return replace(cohort, cases=cases, digest=cohort_digest(cases))


def make_case(name: str | None, given: Json, reference: Json = None, split: str | None = None) -> Case:
    """A case with no name is named after its input, so that it keeps its id when rows move."""
    inputs = _turn_inputs(given)
    name = name or hashlib.sha256(canonical(inputs)).hexdigest()[:12]
    session = Session(id=name, agent=AGENT, turns=[Turn(input=text) for text in inputs])
    return Case(id=name, session=session, recorded=False, reference=reference, split=split)


def as_row(case: Case) -> dict[str, Json]:
    inputs = [turn.input for turn in case.session.turns]
    optional = {"reference": case.reference, "split": case.split, "synthetic": case.synthetic or None}
    row = {"id": case.id, "input": inputs[0] if len(inputs) == 1 else inputs, **optional}
    return {key: value for key, value in row.items() if value is not None}


def _read_cases(path: Path, columns: Columns) -> list[Case]:
    rows = [(place, _fields(place, row)) for place, row in read_rows(path, columns.names("input"))]
    if not rows:
        raise ValueError("it holds no cases. Add a row with an input")
    keys = _choose_keys({key for _, row in rows for key in row}, columns)
    places: dict[str, str] = {}
    cases, unnamed = [], Counter[str]()
    for place, row in rows:
        name = _label(row.get(keys["id"]))
        try:
            case = make_case(name, row.get(keys["input"]), row.get(keys["reference"]), _label(row.get(keys["split"])))
        except ValueError as error:
            raise ValueError(f"{place}: {error}") from None
        case.synthetic = as_text(row.get("synthetic")).casefold() in ("true", "yes", "1")
        unnamed[case.id] += name is None
        if unnamed[case.id] > 1:
            case.id = case.session.id = f"{case.id}-{unnamed[case.id]}"
        if places.setdefault(case.id, place) != place:
            raise ValueError(f"{places[case.id]} and {place} both have the id {case.id!r}. Give each its own")
        cases.append(case)
    return cases


def _fields(place: str, row: Json) -> dict[str, Json]:
    if not isinstance(row, dict):
        raise ValueError(f'{place} is not an object. Write each case as {{"id": ..., "input": ..., "reference": ...}}')
    return {column_key(key): value for key, value in row.items()}


def _choose_keys(present: set[str], columns: Columns) -> dict[str, str]:
    """One column for each role in the whole file, so that an empty cell is never filled from another column."""
    keys = {role: next((name for name in columns.names(role) if name in present), "") for role in _USUAL_NAMES}
    for role, key in keys.items():
        if not key and (role == "input" or getattr(columns, role)):
            raise ValueError(
                f"it has no column {columns.names(role)[0]!r}, only {', '.join(sorted(present))}. "
                f"Rename the column, or name it with `playhead dataset add --{role}-column`"
            )
    return keys


def _label(value: Json) -> str | None:
    if value is None:
        return None
    return (value.strip() if isinstance(value, str) else canonical(value).decode()) or None


def _turn_inputs(given: Json) -> list[str]:
    """A list of texts, or of a user's chat messages, is one turn each. Any other JSON is passed on as its text."""
    turns = [given]
    if isinstance(given, list) and all(isinstance(item, str) for item in given):
        turns = given
    elif isinstance(given, list) and all(isinstance(item, dict) and "role" in item for item in given):
        if any(item["role"] != "user" for item in given):
            raise ValueError(
                "its input holds messages that are not the user's. Keep only those; the agent gives the rest"
            )
        turns = [item.get("content") for item in given]
    if not turns or any(turn is None or not as_text(turn).strip() for turn in turns):
        raise ValueError("its input is empty. Fill it in, or delete the row")
    return [as_text(turn) for turn in turns]
