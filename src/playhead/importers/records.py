"""What passes from a source to an importer."""

from msgspec import Struct

from playhead.session.jsontext import Json

NOT_UTF8 = "not UTF-8 text; save the file as UTF-8 (in a spreadsheet, as CSV UTF-8)"


class Record(Struct):
    value: Json
    file: str
    line: int | None = None
    item: int | None = None  # its place, from 1, where one line holds many records

    def holding(self, value: Json, item: int | None = None) -> "Record":
        return Record(value, self.file, self.line, self.item or item)

    def fault(self, cause: str) -> "Fault":
        return Fault(self.file, self.line, cause if self.item is None else f"record {self.item}: {cause}")


class Fault(Struct):
    """Something that was left out, and why."""

    file: str
    line: int | None
    cause: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.cause}" if self.line else f"{self.file}: {self.cause}"


def is_utf8(text: str) -> bool:
    """Files are decoded with `surrogateescape`, so that a bad byte costs only the record that holds it."""
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False
