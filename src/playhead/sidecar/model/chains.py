"""The history that a provider would keep for `previous_response_id` and `conversation`. It can't resolve our ids."""

from playhead.protocols import RESPONSES
from playhead.protocols.base import new_id
from playhead.protocols.content import Body, as_object, objects
from playhead.protocols.params import CONTINUATIONS
from playhead.session.errors import PlayheadError


class Chains:
    def __init__(self) -> None:
        self._histories: dict[str, list[Body]] = {}
        self._items: dict[str, Body] = {}

    def open_conversation(self, body: Body) -> Body:
        name = new_id("conv_")
        self._histories[name] = objects(body.get("items"))
        return {"id": name, "object": "conversation", "created_at": 0, "metadata": body.get("metadata") or {}}

    def expand(self, body: Body) -> Body:
        """The request with its whole history, as the agent saw it."""
        link = _link(body)
        if link and link not in self._histories:
            raise PlayheadError(f"the agent continues {link}, which was not made in this replay")
        items = [
            self._items.get(item.get("id", ""), item) if item.get("type") == "item_reference" else item
            for item in RESPONSES.items(body)
        ]
        kept = {name: value for name, value in body.items() if name not in CONTINUATIONS}
        return kept | {"input": self._histories.get(link or "", []) + items}

    def keep(self, sent: Body, expanded: Body, response: Body) -> None:
        output = RESPONSES.reply_items(response)
        self._items |= {item["id"]: item for item in output if "id" in item}
        self._histories[str(response.get("id"))] = history = expanded["input"] + output
        if sent.get("conversation"):
            self._histories[_link(sent) or ""] = history


def is_chained(body: Body) -> bool:
    return _link(body) is not None


def _link(body: Body) -> str | None:
    given = body.get("previous_response_id") or body.get("conversation")
    return str(as_object(given).get("id") or given) if given else None
