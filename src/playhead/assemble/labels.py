"""What the application says about a session: its tags, its user, and attributes of its own."""

from playhead.dialects.conventions import DIALECTS
from playhead.dialects.node import Node
from playhead.dialects.spread import Spread
from playhead.dialects.values import structure
from playhead.protocols.content import as_list, as_object
from playhead.session.jsontext import Json

_LONGEST_VALUE = 500
_MOST_ATTRIBUTES = 100
_NOT_THE_APPLICATIONS = (
    *(prefix for dialect in DIALECTS for prefix in dialect.prefixes),
    *("input.", "output.", "metadata", "tag.", "code.", "final_result", "model_name", "agent_name", "ls_", "LANG"),
)


def read_labels(nodes: list[Node]) -> tuple[list[str], dict[str, Json]]:
    tags: list[str] = []
    attributes: dict[str, Json] = {}
    for node in reversed(nodes):  # the first turn's values count
        if node.parent and node.run is not node:
            continue
        found = dict(node.span.attributes)
        for copy in node.copies("metadata"):
            found |= copy.flat() if isinstance(copy, Spread) else as_object(structure(copy))
        if "user" in node.facts:
            found["user.id"] = node.facts["user"]
        attributes |= {name: value for name, value in found.items() if _is_label(name, value)}
        tags = [str(tag) for tag in as_list(structure(node.facts.get("tags")))] + tags
    return list(dict.fromkeys(tags)), dict(sorted(attributes.items())[:_MOST_ATTRIBUTES])


def _is_label(name: str, value: Json) -> bool:
    is_short = isinstance(value, int | float) or (isinstance(value, str) and len(value) <= _LONGEST_VALUE)
    return is_short and not name.startswith(_NOT_THE_APPLICATIONS)
