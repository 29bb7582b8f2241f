"""The replays in progress at a proxy, and which of them a request belongs to."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from playhead.sidecar.take import Take

BAGGAGE_KEY = "playhead.replay"


@dataclass(eq=False)
class Line:
    take: Take
    alone: bool
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    requests_with_baggage: int = 0
    requests_without_baggage: int = 0


class Switchboard:
    """Requests with no baggage go to the replay that is alone, so no other may be in progress beside it."""

    def __init__(self) -> None:
        self.lines: dict[str, Line] = {}
        self._queue = asyncio.Lock()  # first come, first served: a replay that must be alone is not starved
        self._line_closed = asyncio.Event()

    @asynccontextmanager
    async def connect(self, new_take: Callable[[], Take], alone: bool) -> AsyncIterator[Line]:
        async with self._queue:
            while any(alone or other.alone for other in self.lines.values()):
                self._line_closed.clear()
                await self._line_closed.wait()
            line = Line(new_take(), alone)
            self.lines[line.id] = line
        try:
            yield line
        finally:
            del self.lines[line.id]
            self._line_closed.set()

    def find(self, replay_id: str | None) -> Line | None:
        """A straggler from a finished replay belongs to none, and never to the next."""
        if replay_id is not None:
            return self.lines.get(replay_id)
        return next((line for line in self.lines.values() if line.alone), None)

    def count(self, replay_id: str | None) -> None:
        """Note a model request or a tool call, so that the run can tell whether the service propagates baggage."""
        if replay_id is None:
            for line in self.lines.values():
                line.requests_without_baggage += 1
        elif replay_id in self.lines:
            self.lines[replay_id].requests_with_baggage += 1
