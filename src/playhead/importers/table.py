"""The rows of a CSV file of any length. Cells stay text: `Row` gives them their types."""

import csv
from collections.abc import Callable, Iterator
from typing import NamedTuple, TextIO

from playhead.importers.records import NOT_UTF8, Fault, Record, is_utf8

MAX_CELL = 256 << 20
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 20  # lines; a title and notes may stand above it


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]


def find_header(start: str, is_known: Callable[[list[str]], bool]) -> Header | None:
    """The first line of `start` that names the columns of a known export."""
    csv.field_size_limit(MAX_CELL)
    for number, line in enumerate(start.splitlines()[:_HEADER_WITHIN], 1):
        if line.lstrip().startswith(("{", "[")):
            break
        for delimiter in _DELIMITERS:
            names = _names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
            if is_known(names):
                return Header(number, delimiter, names)
    return None


def read_table(text: TextIO, file: str, header: Header) -> Iterator[Record | Fault]:
    for _ in range(header.line):
        text.readline()
    reader = csv.reader(text, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    while True:
        line = header.line + reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            yield Fault(file, line, f'not valid CSV ({error}); close each quote, and write one inside a cell as ""')
            continue
        # The header comes again where files were joined.
        if not any(map(str.strip, cells)) or _names(cells[:2]) == header.names[:2]:
            continue
        if any(cells[len(header.names) :]):
            yield Fault(file, line, f"more cells than the header has; quote any cell that holds {header.delimiter!r}")
        elif not all(map(is_utf8, cells)):
            yield Fault(file, line, NOT_UTF8)
        else:
            cells += [""] * (len(header.names) - len(cells))
            yield Record({name: cell or None for name, cell in zip(header.names, cells, strict=False)}, file, line)


def _names(cells: list[str]) -> list[str]:
    return [cell.removeprefix("\ufeff").strip().strip('"') for cell in cells]
