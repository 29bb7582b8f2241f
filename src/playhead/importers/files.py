"""Files, folders and standard input as records. The content tells the container, whatever the name."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import zstandard

from playhead.importers import binary, table
from playhead.importers.jsonstream import JsonStream
from playhead.importers.records import NOT_UTF8, Fault, Record
from playhead.session.errors import UsageError

STDIN = "-"
_PEEK = 1 << 16
_DATA_SUFFIXES = {".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".pb", ".gz", ".zst", ".parquet", ".arrow", ".zip"}
_UNREAD = {
    b"PAR1": "Parquet is not read; save the rows as JSONL",
    b"ARROW1": "Arrow is not read; save the rows as JSONL",
    b"PK\x03\x04": "a zip archive or a workbook is not read; unpack it, or save it as CSV",
    b"\xff\xfe": NOT_UTF8,
    b"\xfe\xff": NOT_UTF8,
}


class File(NamedTuple):
    name: str
    size: int | None  # unknown for a pipe
    in_folder: bool = False


def find_files(names: Iterable[str]) -> list[File]:
    """Raise UsageError for a name that matches nothing, before anything is imported."""
    files = []
    for name in names:
        path = Path(name)
        if name == STDIN:
            files.append(File(name, None))
        elif os.path.isdir(path):
            files += [File(str(found), found.stat().st_size, in_folder=True) for found in _visible_files(path)]
        elif os.path.exists(path):
            files.append(File(name, path.stat().st_size if path.is_file() else None))
        else:
            raise UsageError(f"There is no file or folder named {name!r}.")
    return files


def _visible_files(folder: Path) -> list[Path]:
    hidden = (".", "__MACOSX")
    found = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path for path in found if not any(part.startswith(hidden) for part in path.relative_to(folder).parts))


def is_data(name: str) -> bool:
    """Whether a file that can't be read was meant to be, unlike the notes and scripts that share its folder."""
    return bool(_DATA_SUFFIXES.intersection(Path(name.lower()).suffixes))


def read_file(
    name: str, is_known: Callable[[list[str]], bool], on_read: Callable[[int], None]
) -> Iterator[Record | Fault]:
    """`is_known` tells a table's header. `on_read` is told each count of bytes read, before any is inflated."""
    shown = "<stdin>" if name == STDIN else name.encode(errors="replace").decode()
    try:
        with open(sys.stdin.fileno() if name == STDIN else name, "rb", closefd=name != STDIN) as stream:
            yield from _records(_peekable(stream, on_read), shown, is_known)
    except (OSError, EOFError, zlib.error, zstandard.ZstdError) as error:
        yield Fault(shown, None, f"can't be read to its end: {getattr(error, 'strerror', None) or error}")


def _records(stream: io.BufferedReader, file: str, is_known: Callable[[list[str]], bool]) -> Iterable[Record | Fault]:
    if stream.peek().startswith(b"\x1f\x8b"):
        stream = _peekable(gzip.GzipFile(fileobj=stream))
    elif stream.peek().startswith(binary.ZSTD):
        stream = _peekable(zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True))
    start = stream.peek()
    if binary.is_request(start):
        return binary.read_request(stream, file)
    if binary.is_framed(start):
        return binary.read_frames(stream, file)
    for magic, cause in _UNREAD.items():
        if start.startswith(magic):
            return [Fault(file, None, cause)]
    text = io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape", newline="")
    header = table.find_header(start.decode("utf-8-sig", "replace"), is_known)
    return table.read_table(text, file, header) if header else JsonStream(text, file)


def _peekable(stream: IO[bytes] | gzip.GzipFile, on_read: Callable[[int], None] | None = None) -> io.BufferedReader:
    return io.BufferedReader(_WholeReads(stream, on_read), _PEEK)


class _WholeReads(io.RawIOBase):
    """Fills each read, so that one peek shows enough even of a pipe."""

    def __init__(self, stream: IO[bytes] | gzip.GzipFile, on_read: Callable[[int], None] | None) -> None:
        self._stream, self._on_read = stream, on_read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        content = self._stream.read(len(buffer))
        buffer[: len(content)] = content
        if self._on_read:
            self._on_read(len(content))
        return len(content)
