"""JSON values from a stream of any length: one per line, pretty-printed, or the items of an array.

Streaming parsers stop at the first error and know no line numbers. This one reports a broken value and carries on.
"""

import json
import re
from collections.abc import Iterator
from typing import TextIO

from playhead.importers.records import NOT_UTF8, Fault, Record, is_utf8
from playhead.importers.vendors.transcripts import is_message
from playhead.session import jsontext
from playhead.session.jsontext import Json

CHUNK = 1 << 20
MAX_VALUE = 1 << 30
# Python and pandas write NaN where they mean null.
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)
# The mark recurs in the middle of files that were joined with `cat`.
_CONTENT = re.compile(r"[^\s,\ufeff]")


class JsonStream:
    def __init__(self, text: TextIO, file: str) -> None:
        self._text, self._file = text, file
        self._buffer, self._at, self._line = "", 0, 1

    def __iter__(self) -> Iterator[Record | Fault]:
        return _with_messages_joined(self._values())

    def _values(self) -> Iterator[Record | Fault]:
        while first := self._peek():
            if first == "[":
                yield from _with_messages_joined(self._items())
            else:
                yield self._whole_line() or self._value("")

    def _items(self) -> Iterator[Record | Fault]:
        opened, number = self._line, 0
        self._advance(self._at + 1)
        while (first := self._peek()) not in ("]", ""):
            number += 1
            inline = self._line == opened
            found = self._value("" if inline else self._indent())
            if isinstance(found, Fault) and found.cause == NOT_UTF8:
                yield found
            elif isinstance(found, Fault):
                lost = "; the rest of the line was not read" if inline else ""
                yield Fault(found.file, found.line, found.cause + lost)
                if inline or not self._peek():
                    return
            else:
                found.item = number if inline else None
                yield found
        if not first:
            yield Fault(self._file, self._line, "the file ends inside an array, so it was cut short; export it again")
            return
        self._advance(self._at + 1)

    def _whole_line(self) -> Record | None:
        """The quick way, for JSONL."""
        end = self._buffer.find("\n", self._at)
        if end < 0:
            return None
        try:
            record = Record(jsontext.parse(self._buffer[self._at : end]), self._file, self._line)
        except ValueError:
            return None
        self._at = end
        return record

    def _value(self, indent: str) -> Record | Fault:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
                text, place = self._buffer[self._at : end], (self._file, self._line)
                found = Record(_mended(value, text), *place) if is_utf8(text) else Fault(*place, NOT_UTF8)
            except json.JSONDecodeError as error:
                # No token spans lines, so an error is final once its line is whole.
                if self._buffer.find("\n", error.pos) < 0 and self._fill():
                    continue
                return self._skip(indent, f"not valid JSON ({error.msg.removesuffix(' at')})", error.pos)
            except RecursionError:
                return self._skip(indent, "the JSON is nested too deeply", self._at)
            except ValueError as error:
                return self._skip(indent, f"not valid JSON ({error})", self._at)
            self._advance(end)
            return found

    def _skip(self, indent: str, cause: str, position: int) -> Fault:
        """Move on to the next line that starts a value as deep as the broken one, or that closes its array."""
        started, failed = self._line, self._line + self._buffer.count("\n", self._at, position)
        restart = re.compile(rf"\n(?:{indent}[{{\[]|\])" if indent else r"\n[{\[]")
        while not (found := restart.search(self._buffer, self._at)):
            self._advance(max(self._at, len(self._buffer) - len(indent) - 1))
            if not self._fill():
                break
        self._advance(found.start() + 1 if found else len(self._buffer))
        return Fault(self._file, started if found and failed >= self._line else failed, cause)

    def _indent(self) -> str:
        before = self._buffer[max(self._at - 40, 0) : self._at]
        return before[len(before.rstrip(" \t")) :]

    def _peek(self) -> str:
        while not (found := _CONTENT.search(self._buffer, self._at)):
            if not self._fill():
                return ""
        self._advance(found.start())
        return found[0]

    def _advance(self, position: int) -> None:
        self._line += self._buffer.count("\n", self._at, position)
        self._at = position

    def _fill(self) -> bool:
        """Reads double, so that a long value is parsed in linear time."""
        held = len(self._buffer) - self._at
        if held >= MAX_VALUE:
            raise OSError(f"the value at line {self._line} is over {MAX_VALUE >> 20} MiB; export as JSONL or in parts")
        more = self._text.read(max(CHUNK, held))
        if more:
            kept = max(self._at - 40, 0)  # enough to see the indent
            self._buffer, self._at = self._buffer[kept:] + more, self._at - kept
        return bool(more)


def _with_messages_joined(found: Iterator[Record | Fault]) -> Iterator[Record | Fault]:
    """Chat messages are one record together, and are worth nothing if one of them is lost."""
    first = next(found, None)
    if isinstance(first, Record) and is_message(first.value):
        parts = [first, *found]
        messages = [part.value for part in parts if isinstance(part, Record)]
        faults: list[Record | Fault] = [part for part in parts if isinstance(part, Fault)]
        yield from faults or [Record(messages, first.file, first.line)]
    elif first:
        yield first
        yield from found


def _mended(value: Json, text: str) -> Json:
    """The standard decoder lets half a surrogate pair through, and nothing can store that."""
    if "\\ud" not in text and "\\uD" not in text:
        return value
    return jsontext.parse(json.dumps(value))
