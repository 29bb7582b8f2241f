"""A span in its trace's tree, read by fact rather than by attribute name."""

from collections.abc import Iterator

from playhead.dialects.dialect import Field, Kind
from playhead.dialects.events import read_events
from playhead.dialects.layout import layout_of
from playhead.dialects.spread import Spread
from playhead.dialects.values import identifier
from playhead.session.jsontext import Json
from playhead.session.span import Span


class Node:
    __slots__ = (
        *("span", "attributes", "layout", "kind", "parent", "children"),
        *("depth", "in_tool", "in_model", "in_agent", "run", "_facts"),
    )  # fmt: skip

    def __init__(self, span: Span) -> None:
        self.span = span
        self.attributes = span.attributes
        self.layout = layout_of(span.attributes)
        self.kind = self._classify()
        self._facts: dict[Field, Json] | None = None
        # Assembly fills in the rest.
        self.parent: Node | None = None
        self.children: list[Node] = []
        self.depth = 0
        self.in_tool: Node | None = None  # the nearest ancestors of these kinds
        self.in_model: Node | None = None
        self.in_agent: Node | None = None
        self.run: Node | None = None  # the span, maybe this one, that covers one run of the agent

    def _classify(self) -> Kind:
        for classify in self.layout.classifiers:
            if kind := classify(self.span):
                return kind
        weakest: Kind = "other"
        for name, table in self.layout.kinds:
            kind = table.get("*") or table.get(str(self.attributes[name]).strip('"').lower())
            if kind == "chain":  # vendors file what they don't know under it, so another attribute may know better
                weakest = kind
            elif kind:
                return weakest if kind == "other" else kind
        return weakest

    @property
    def conversation(self) -> str | None:
        for name in self.layout.conversation:
            if found := identifier(self.span.attributes.get(name)):
                return found
        return None

    @property
    def facts(self) -> dict[Field, Json]:
        """The best copy of each fact that one attribute holds."""
        if self._facts is None:
            if self.span.events:
                self._add(read_events(self.span, self.kind))
            for translate in self.layout.translators:
                self._add(translate(self))
            attributes = self.attributes
            self._facts = {field: attributes[name] for field, name in self.layout.best}
        return self._facts

    def _add(self, added: dict[str, Json]) -> None:
        if added:
            self.attributes = {name: value for name, value in (self.attributes | added).items() if value is not None}
            self.layout = layout_of(self.attributes)

    def has(self, field: Field) -> bool:
        return field in self.facts or field in self.layout.copies

    def copies(self, field: Field) -> Iterator[Json]:
        """Every copy of a fact, best first. One that takes many attributes comes as a `Spread`."""
        if self.has(field):
            for name in self.layout.copies[field]:
                names = self.layout.spread.get(name)
                yield self.attributes[name] if names is None else Spread(name[:-1], names, self.attributes)
