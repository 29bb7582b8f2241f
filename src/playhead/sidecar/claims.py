"""Which of a model's tool calls may reach the agent, and whether those that did came back to the sidecar."""

from collections.abc import Collection
from typing import Literal, TypeAlias

from playhead.session.messages import ToolRequest

Kind: TypeAlias = Literal["hooked", "control_flow", "unhooked"]


class Claims:
    def __init__(self, wired: set[str]) -> None:
        self.wired = wired  # claimed in every request, by the names that the model sees
        self.released: list[ToolRequest] = []  # the boundary adds each hooked call that it hands to the agent
        self._waiting: list[dict[str, Kind]] = []

    def add(self, claim: dict[str, Kind]) -> None:
        self._waiting.append(claim)

    def for_request(self, offered: Collection[str]) -> dict[str, Kind]:
        """Spend the newest claim that lists all of a model request's tools. A tool with no claim is unhooked."""
        claim: dict[str, Kind] = {}
        for index in reversed(range(len(self._waiting)) if offered else ()):
            if self._waiting[index].keys() >= set(offered):
                claim = self._waiting.pop(index)
                break
        return {name: "hooked" if name in self.wired else claim.get(name, "unhooked") for name in offered}

    def account_for(self, tool: str, call_id: str | None) -> ToolRequest | None:
        """A released call came back: the agent asked for its result, or turned it down."""
        of_tool = [request for request in self.released if request.tool == tool]
        request = next((request for request in of_tool if request.id == call_id), of_tool[0] if of_tool else None)
        if request:
            self.released.remove(request)
        return request
