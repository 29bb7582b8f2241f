"""Emptying one queue of the outbox into its backend."""

import asyncio
import logging
import random
from collections.abc import Callable
from contextlib import suppress

from playhead.forward.clients import Answer, Export
from playhead.forward.destination import Destination
from playhead.otlp.signals import Request, Signal
from playhead.store import Store, StoreUnavailableError

BATCH_BYTES = 3 * 2**20  # under the 4 MiB that gRPC servers take by default
IDLE_SECONDS = 0.2
LONGEST_PAUSE = 5
LONGEST_REQUESTED_PAUSE = 300

log = logging.getLogger(__name__)


class _LaterError(Exception):
    def __init__(self, answer: Answer) -> None:
        self.answer = answer


class Sender:
    """`count` is told how many items were "sent" or "dropped", and of each "retry"."""

    def __init__(
        self, store: Store, destination: Destination, signal: Signal, export: Export, count: Callable[[str, int], None]
    ) -> None:
        self._outbox = store.outbox
        self._queue = destination.queue(signal.name)
        self._lease = destination.timeout + 5
        self._signal, self._export, self._count = signal, export, count
        self._failures = 0

    async def step(self) -> float:
        """Send one batch, and return how long to pause before the next."""
        entries = await asyncio.to_thread(self._outbox.take, self._queue, BATCH_BYTES, self._lease)
        if not entries:
            return IDLE_SECONDS
        ids = [entry_id for entry_id, _ in entries]
        try:
            # Protobuf messages that are joined end to end merge.
            await self._deliver(self._signal.request.FromString(b"".join(data for _, data in entries)))
        except _LaterError as later:
            await asyncio.to_thread(self._outbox.release, ids)
            return self._pause_after(later.answer)
        except asyncio.CancelledError:
            with suppress(StoreUnavailableError):
                await asyncio.to_thread(self._outbox.release, ids)
            raise
        await asyncio.to_thread(self._outbox.done, ids)
        if self._failures:
            log.info("Forwarding works again.", extra={"queue": self._queue})
        self._failures = 0
        return 0

    async def _deliver(self, request: Request) -> None:
        """A batch that is refused is halved until the items at fault are found, so that only they are lost."""
        items = self._signal.count(request)
        answer = await self._export(self._signal, request.SerializeToString())
        if answer.outcome == "later":
            raise _LaterError(answer)
        if answer.outcome == "taken":
            dropped = max(0, min(answer.rejected, items))
        elif items > 1:
            await self._check_data_is_at_fault(answer)
            for half in _halves(self._signal, request, items):
                await self._deliver(half)
            return
        else:
            await self._check_data_is_at_fault(answer)
            dropped = items
        self._count("sent", items - dropped)
        if dropped:
            self._count("dropped", dropped)
            reason = answer.reason or "partial success"
            log.warning("The backend refused data.", extra={"queue": self._queue, "items": dropped, "reason": reason})

    async def _check_data_is_at_fault(self, answer: Answer) -> None:
        """A backend that refuses even an empty request is set up wrongly, as when HTTP reaches a TLS port."""
        if answer.outcome == "refused":
            empty = self._signal.request()
            self._signal.resources(empty).add()
            if (await self._export(self._signal, empty.SerializeToString())).outcome != "taken":
                raise _LaterError(answer)

    def _pause_after(self, answer: Answer) -> float:
        if not self._failures:
            log.warning(
                "Can't forward, so the backlog is kept. Check the backend, and its endpoint, headers and signals.",
                extra={"queue": self._queue, "reason": answer.reason},
            )
        self._failures += 1
        self._count("retry", 1)
        backoff = min(IDLE_SECONDS * 2.0 ** min(self._failures, 10), LONGEST_PAUSE) * random.uniform(0.5, 1)
        return max(backoff, min(answer.wait, LONGEST_REQUESTED_PAUSE))


def _halves(signal: Signal, request: Request, items: int) -> tuple[Request, Request]:
    first, second = (signal.request.FromString(request.SerializeToString()) for _ in range(2))
    wanted = items // 2
    for early, late in zip(signal.item_lists(first), signal.item_lists(second), strict=True):
        kept = min(wanted, len(early))
        del early[kept:], late[:kept]
        wanted -= kept
    for half in (first, second):
        _remove_empty_groups(signal, half)
    return first, second


def _remove_empty_groups(signal: Signal, request: Request) -> None:
    _, scopes, items = signal.levels
    levels = [(getattr(resource, scopes), items) for resource in signal.resources(request)]
    for groups, content in [*levels, (signal.resources(request), scopes)]:
        for index in reversed(range(len(groups))):
            if not getattr(groups[index], content):
                del groups[index]
