"""Where cases are forked from: a bare interpreter at first, and one with the agent's libraries once they are known."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from playhead.runner.launcher import Child, Launcher
from playhead.runner.program import Program
from playhead.session.jsontext import Json

# Other cases wait this long for the first to show what it imports. A slow one is waiting for a model, not importing.
_PATIENCE = 6.0
_WORTH_WARMING = 3  # cases


_lessons: ContextVar[dict[str, Json] | None] = ContextVar("lessons", default=None)


@contextmanager
def shared_lessons() -> Iterator[None]:
    """Within the block, what one side of a run learns of an agent's imports, the other need not."""
    token = _lessons.set({})
    try:
        yield
    finally:
        _lessons.reset(token)


class Pool:
    def __init__(self, cold: Launcher, start: Callable[[], Awaitable[Launcher]], program: Program, cases: int) -> None:
        self._name = repr(program.agent)
        self._lessons = {} if (shared := _lessons.get()) is None else shared
        self.cold_because: str | None = None
        self._launchers = [cold]
        self._current = cold
        self._start = start
        self._can_warm = program.is_forked
        self._is_busy = cases >= _WORTH_WARMING
        self._used: Json = self._lessons.get(self._name)
        self._waits = self._is_busy and self.is_learning
        self._forked = 0
        self._learnt = asyncio.Event()
        self._warming: asyncio.Task[None] | None = None

    @property
    def is_learning(self) -> bool:
        return self._can_warm and self._used is None

    async def fork(self, child: Child) -> None:
        self._forked += 1
        if self._waits and self._forked > 1:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._learnt.wait(), _PATIENCE)
            self._waits = False
        if self._used and (self._forked >= _WORTH_WARMING or self._is_busy):
            self._warming = self._warming or asyncio.create_task(self._warm())
            await asyncio.shield(self._warming)
        await self._current.fork(child)

    def learn(self, used: Json) -> None:
        self._used = self._lessons[self._name] = self._used or used
        self._learnt.set()

    async def close(self) -> None:
        if self._warming:
            self._warming.cancel()
        await asyncio.gather(*(launcher.close() for launcher in self._launchers))

    async def _warm(self) -> None:
        self._launchers.append(warm := await self._start())
        self.cold_because = await warm.warm(self._used)
        if self.cold_because is None:
            self._current = warm
