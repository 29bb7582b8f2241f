"""Which of a span's attributes hold which facts. Spans with the same attribute names share one answer."""

from collections import defaultdict
from functools import lru_cache

from playhead.dialects.conventions import DIALECTS
from playhead.dialects.dialect import Field
from playhead.session.jsontext import Json

_SPREAD = tuple(name[:-1] for d in DIALECTS for names in d.fields.values() for name in names if name.endswith("*"))
_MOST_CACHED_NAMES = 256


class Layout:
    def __init__(self, names: tuple[str, ...]) -> None:
        self.spread: dict[str, list[str]] = defaultdict(list)
        for name in names:
            if name.startswith(_SPREAD):
                self.spread[next(prefix for prefix in _SPREAD if name.startswith(prefix)) + "*"].append(name)
        present = {*names, *self.spread}
        self.copies: dict[Field, list[str]] = {}
        for dialect in DIALECTS:
            for field, candidates in dialect.fields.items():
                if found := [name for name in candidates if name in present]:
                    self.copies.setdefault(field, []).extend(found)
        plain = {field: [name for name in found if name not in self.spread] for field, found in self.copies.items()}
        self.best = [(field, found[0]) for field, found in plain.items() if found]
        self.conversation = plain.get("conversation", [])
        self.kinds = [(name, table) for d in DIALECTS for name, table in d.kinds.items() if name in present]
        self.dialects = [d for d in DIALECTS if any(name.startswith(d.prefixes) for name in names)]
        self.classifiers = [dialect.classify for dialect in self.dialects if dialect.classify]
        self.translators = [dialect.translate for dialect in self.dialects if dialect.translate]


_cached = lru_cache(maxsize=512)(Layout)


def layout_of(attributes: dict[str, Json]) -> Layout:
    return (_cached if len(attributes) <= _MOST_CACHED_NAMES else Layout)(tuple(attributes))
