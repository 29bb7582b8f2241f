"""The server's background work. A job that fails is logged and tried again, and never stops the server."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from functools import partial

from playhead.forward.clients import open_client
from playhead.forward.destination import queues_by_signal
from playhead.forward.scores import queue_scores
from playhead.forward.sender import Sender
from playhead.otlp.signals import SIGNALS
from playhead.server.logs import Outage
from playhead.server.services import Services

_AFTER_FAILURE = 2.0  # seconds
_IDLE = 0.5
_BETWEEN_EXPIRIES = 600.0


@asynccontextmanager
async def repeating(name: str, step: Callable[[], Awaitable[float]]) -> AsyncIterator[None]:
    """`step` returns how long to pause before the next."""

    async def loop() -> None:
        outage = Outage(name)
        while True:
            try:
                pause = await step()
                outage.ended()
            except Exception as error:
                outage.began(error)
                pause = _AFTER_FAILURE
            await asyncio.sleep(pause)

    task = asyncio.create_task(loop())
    try:
        yield
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


@asynccontextmanager
async def assembling(services: Services) -> AsyncIterator[None]:
    async def step() -> float:
        return 0 if await asyncio.to_thread(services.store.assembly.work) else _IDLE

    async with repeating("assembly", step):
        yield


@asynccontextmanager
async def expiring(services: Services) -> AsyncIterator[None]:
    async def step() -> float:
        if days := services.settings.retention_days:
            await asyncio.to_thread(services.store.retention.expire, days)
        return _BETWEEN_EXPIRIES

    async with repeating("retention", step):
        yield


@asynccontextmanager
async def forwarding(services: Services) -> AsyncIterator[None]:
    queues = queues_by_signal(services.settings.forward).get("logs", [])

    async def scores() -> float:
        return 0 if await asyncio.to_thread(queue_scores, services.store, queues) else _IDLE

    async with AsyncExitStack() as stack:
        if queues:
            await stack.enter_async_context(repeating("forwarding scores", scores))
        for destination in services.settings.forward:
            export = await stack.enter_async_context(open_client(destination))
            for signal in (signal for signal in SIGNALS.values() if signal.name in destination.signals):
                queue = destination.queue(signal.name)
                count = partial(services.metrics.count_forwarded, queue)
                sender = Sender(services.store, destination, signal, export, count)
                await stack.enter_async_context(repeating(f"forwarding to {queue}", sender.step))
        yield


@asynccontextmanager
async def evaluating(services: Services) -> AsyncIterator[None]:
    async with AsyncExitStack() as stack:
        for rule in services.settings.online:
            from playhead.online.worker import Worker

            worker = stack.enter_context(
                closing(Worker(rule, services.settings.folder, services.store, services.masker))
            )
            await stack.enter_async_context(repeating(f"the rule {rule.name}", worker.step))
        yield


@asynccontextmanager
async def relaying(services: Services) -> AsyncIterator[None]:
    try:
        yield
    finally:
        await services.upstream.close()
