"""The rows of a JSON, JSONL or CSV file, each with its place for error messages."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TypeAlias

from playhead.session.errors import UsageError
from playhead.session.jsontext import Json, parse, parse_or_text

Row: TypeAlias = tuple[str, Json]

MOST_BYTES = 256 * 2**20
TABLE_SUFFIXES = (".csv", ".tsv")
_LIST_KEYS = ("cases", "examples", "data", "rows")
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 20  # rows; a title and notes may stand above it


def column_key(name: str) -> str:
    """`Expected Output ` and `expected_output` are one column."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def read_rows(path: Path, input_columns: Collection[str]) -> Iterator[Row]:
    """Raise ValueError for a malformed file. A table's header is its first row that names one of `input_columns`."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise UsageError(f"{path} is larger than {MOST_BYTES >> 20} MB. Split it.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"{path} can't be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8; in a spreadsheet, as CSV UTF-8.") from None
    if path.suffix.lower() not in TABLE_SUFFIXES and text.lstrip().startswith(("[", "{")):
        return _json_rows(text)
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        return _json_lines(text)
    return _table_rows(text, input_columns)


def _json_rows(text: str) -> Iterator[Row]:
    try:
        whole = parse(text)
    except ValueError as error:
        first_line = text.lstrip().partition("\n")[0]
        if isinstance(parse_or_text(first_line), dict):
            return _json_lines(text)
        raise ValueError(f"it is not JSON ({error})") from None
    if isinstance(whole, dict):
        whole = next((whole[key] for key in _LIST_KEYS if _is_rows(whole.get(key))), [whole])
    return ((f"item {number}", item) for number, item in enumerate(whole, 1))


def _is_rows(value: Json) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _json_lines(text: str) -> Iterator[Row]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield f"line {number}", parse(line)
            except ValueError as error:
                raise ValueError(f"line {number} is not JSON ({error}). Write one object a line") from None


def _table_rows(text: str, input_columns: Collection[str]) -> Iterator[Row]:
    csv.field_size_limit(MOST_BYTES)
    skipped, delimiter = _find_header(text, input_columns)
    stream = io.StringIO(text.split("\n", skipped)[-1])
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        header = [name.strip() for name in next(reader)]
        _check_unique([column_key(name) for name in header if name])
        line = skipped + reader.line_num + 1
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells[len(header) :]):
                raise ValueError(f"line {line} has more cells than the header. Quote any that holds {delimiter!r}")
            if any(cells) and cells != header:
                yield f"line {line}", {name: _cell(cell) for name, cell in zip(header, cells, strict=False) if name}
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f'line {line} is not CSV ({error}). Close each quote, and write one inside as ""') from None


def _find_header(text: str, input_columns: Collection[str]) -> tuple[int, str]:
    """How many lines stand above the header, and its delimiter."""
    lines = text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]
    for number, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if any(column_key(name) in input_columns for name in names):
                return number, delimiter
    raise ValueError(
        f"no header names an input column ({', '.join(input_columns)}); it begins {text.lstrip()[:80]!r}. "
        "Rename the column, or name it with `playhead dataset add --input-column`"
    )


def _check_unique(names: list[str]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"two columns are named {name!r}. Rename one")


def _cell(text: str) -> Json:
    """A cell is text, so that 007 stays 007, unless it holds a JSON object or list."""
    return parse_or_text(text) if text.startswith(("{", "[")) else text or None
