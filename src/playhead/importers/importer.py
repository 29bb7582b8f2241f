"""What a vendor's module implements. Any subclass of `Importer` in `vendors` is found by itself."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from importlib import import_module
from typing import ClassVar, TypeAlias

from playhead.importers import vendors
from playhead.importers.records import Fault, Record
from playhead.importers.row import Row
from playhead.importers.scratch import Scratch
from playhead.otlp.signals import Request
from playhead.session.jsontext import Json
from playhead.session.span import Span

Found: TypeAlias = Span | Request


@dataclass(frozen=True)
class Query:
    """What to pull: the spans that start from `since` and before `until`. None leaves that end open."""

    project: str | None = None
    since: datetime | None = None
    until: datetime | None = None


class Importer(ABC):
    """Lives for one import."""

    name: ClassVar[str]
    last_resort: ClassVar[bool] = False  # asked only about rows that no other importer recognises

    def __init__(self, scratch: Scratch) -> None:
        self.scratch = scratch
        self.advice: set[str] = set()  # what the export lacks, and which one to take instead

    @abstractmethod
    def recognises(self, row: Row) -> bool: ...

    @abstractmethod
    def read(self, row: Row, record: Record) -> Iterable[Found | Record]:
        """Raise ValueError for a bad record. A `Record` given back is read in turn, so that it can fail alone."""

    def finish(self) -> Iterable[Record | Fault]:
        """Records that were held back until all input was read."""
        return ()


class PullingImporter(Importer):
    @abstractmethod
    def pull(self, query: Query) -> Iterator[Json]:
        """Records from the vendor's API, in a shape that `read` takes."""


def importer_types() -> list[type[Importer]]:
    modules = [import_module(f"{vendors.__name__}.{found.name}") for found in pkgutil.iter_modules(vendors.__path__)]
    return [
        value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Importer) and value.__module__ == module.__name__
    ]
