"""Recorded tool calls, found by their keys."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from msgspec import Struct

from playhead.experiment.tools import ToolRule
from playhead.session.jsontext import Json, canonical
from playhead.session.model import ModelCall, Session, ToolCall
from playhead.tape.keys import comparable


class Entry(Struct, eq=False):
    call: ToolCall
    session_id: str
    schema: Json  # the tool's parameters as the model was last shown them
    wave: int  # calls that a model asked for together share a wave; otherwise later calls have higher ones


class Shelf:
    """Keys are made when a tool is first asked for, so rules apply to the recorded side at replay time."""

    def __init__(self, sessions: Iterable[Session], mask: Callable[[Json], Json]) -> None:
        self.entries = [entry for session in sessions for entry in _entries(session)]
        self._mask = mask
        self._by_tool: dict[str, list[Entry]] = defaultdict(list)
        self._by_key: dict[tuple[str, bytes], dict[bytes, list[Entry]]] = {}
        for entry in self.entries:
            self._by_tool[entry.call.tool].append(entry)

    def of_tool(self, tool: str) -> list[Entry]:
        return self._by_tool.get(tool, [])

    def compared(self, entry: Entry, rule: ToolRule, schemas: list[Json]) -> Json:
        """A default that the recording doesn't give is taken to be today's."""
        return comparable(self._mask(entry.call.arguments), rule, entry.schema, *schemas)

    def matching(self, tool: str, key: bytes, rule: ToolRule, schemas: list[Json]) -> list[Entry]:
        """In recorded order."""
        view = tool, canonical(schemas)
        if view not in self._by_key:
            self._by_key[view] = defaultdict(list)
            for entry in self.of_tool(tool):
                self._by_key[view][canonical(self.compared(entry, rule, schemas))].append(entry)
        return self._by_key[view].get(key, [])


def _entries(session: Session) -> Iterable[Entry]:
    schemas: dict[str, Json] = {}
    wave = 0
    for step in session.steps:
        if isinstance(step, ModelCall):
            schemas |= {tool.name: tool.parameters for tool in step.request.tools or ()}
        if isinstance(step, ModelCall) or not step.requested:
            wave += 1
        if isinstance(step, ToolCall):
            yield Entry(step, session.id, schemas.get(step.tool), wave)
