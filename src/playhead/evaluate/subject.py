"""What evaluators are given, and its passage to a worker."""

from functools import cached_property

import msgspec

from playhead.evaluate.contract import ScoredCase
from playhead.session.jsontext import Json
from playhead.session.model import Session
from playhead.session.packing import pack, unpack


class Subject:
    """A session with its baseline and reference, or all the cases of a run."""

    def __init__(self, first: Session | list[ScoredCase], baseline: Session | None = None, reference: Json = None):
        self.first = first
        self.extras = {"baseline": baseline, "reference": reference}

    def given(self, names: dict[str, bool]) -> dict[str, Json]:
        return {name: self.extras[name] for name in names if self.extras[name] is not None}

    def encoded(self, names: dict[str, bool]) -> dict[str, Json]:
        extras = self.given(names)
        if "baseline" in extras:
            extras["baseline"] = self._baseline
        return {"first": self._first, **extras}

    @cached_property
    def _first(self) -> msgspec.Raw:
        if isinstance(self.first, Session):
            return _raw(pack(self.first))
        return _raw([msgspec.structs.asdict(case) | {"session": pack(case.session)} for case in self.first])

    @cached_property
    def _baseline(self) -> msgspec.Raw:
        return _raw(pack(self.extras["baseline"]))


def decode(encoded: dict[str, Json]) -> tuple[Session | list[ScoredCase], dict[str, Json]]:
    first = encoded.pop("first")
    if "baseline" in encoded:
        encoded["baseline"] = unpack(encoded["baseline"])
    if isinstance(first, list):
        return [msgspec.convert(case | {"session": unpack(case["session"])}, ScoredCase) for case in first], encoded
    return unpack(first), encoded


def _raw(value: Json) -> msgspec.Raw:
    return msgspec.Raw(msgspec.json.encode(value))
