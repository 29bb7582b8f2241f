"""Lists and objects that were flattened into attributes, as in `llm.input_messages.0.message.role`."""

from typing import NamedTuple

from playhead.session.jsontext import Json

_DEEPEST = 16


class Spread(NamedTuple):
    prefix: str
    names: list[str]
    attributes: dict[str, Json]

    def flat(self) -> dict[str, Json]:
        start = len(self.prefix)
        return {name[start:]: self.attributes[name] for name in self.names}

    def entries(self) -> dict[int, dict[str, Json]]:
        """The still flat items of a list, by index. Indexes may be missing."""
        entries: dict[int, dict[str, Json]] = {}
        for name, value in self.flat().items():
            index, _, rest = name.partition(".")
            if _is_index(index):
                entries.setdefault(int(index), {})[rest] = value
        return dict(sorted(entries.items()))

    def items(self) -> list[Json]:
        return [nest(entry) for entry in self.entries().values()]


def nest(flat: dict[str, Json]) -> Json:
    tree: dict[str, Json] = {}
    for name, value in flat.items():
        *path, last = name.split(".", _DEEPEST)
        branch = tree
        for step in path:
            if not isinstance(branch.get(step), _Branch):
                branch[step] = _Branch()
            branch = branch[step]
        branch.setdefault(last, value)
    return _with_lists(_Branch(tree))


class _Branch(dict[str, Json]):
    """Made here, unlike an object that an attribute held."""


def _with_lists(value: Json) -> Json:
    if not isinstance(value, _Branch):
        return value
    if all(map(_is_index, value)):
        return [_with_lists(value[key]) for key in sorted(value, key=int)]
    return {key: _with_lists(item) for key, item in value.items()}


def _is_index(text: str) -> bool:
    return text.isdecimal() and len(text) < 10
