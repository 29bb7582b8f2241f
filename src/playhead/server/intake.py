"""Between the receivers and ingest: a bounded queue, and one commit for all the requests that are waiting."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

from playhead.ingest import Ingest
from playhead.otlp.requests import JSON, PROTOBUF, decode, inflate
from playhead.otlp.signals import Request, Response, Signal
from playhead.server.errors import BusyError
from playhead.server.logs import Outage
from playhead.server.metrics import Metrics
from playhead.server.settings import MIB, Settings
from playhead.store import StoreUnavailableError

GROUP_BYTES = 8 * MIB
# What a request holds besides its body, which also bounds how many can wait.
REQUEST_OVERHEAD = 32 * 1024


class Parcel(NamedTuple):
    signal: Signal
    body: bytes
    ingest: Ingest
    content_type: str = PROTOBUF
    encoding: str = ""


class _Prepared(NamedTuple):
    request: Request
    response: Response
    size: int


class Intake:
    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self.limit = settings.max_request_mib * MIB
        self.held = 0
        self._capacity = max(settings.max_pending_mib * MIB, self.limit + REQUEST_OVERHEAD)
        self._metrics = metrics
        self._waiting: deque[tuple[Parcel, asyncio.Future[Response]]] = deque()
        self._worker = ThreadPoolExecutor(1, "playhead-ingest")
        self._draining: asyncio.Task[None] | None = None
        self._outage = Outage("store spans")

    @contextmanager
    def room(self, expected: int = 0) -> Iterator[Callable[[int], None]]:
        """Memory for one request. Call what this gives with the size of each piece that is read."""
        mine = 0

        def hold(size: int) -> None:
            nonlocal mine
            self._check_room(size)
            mine += size
            self.held += size

        self._check_room(REQUEST_OVERHEAD + expected)
        hold(REQUEST_OVERHEAD)
        try:
            yield hold
        finally:
            self.held -= mine

    async def submit(self, parcel: Parcel) -> Response:
        """Return once the parcel is on disk."""
        entry: tuple[Parcel, asyncio.Future[Response]] = (parcel, asyncio.get_running_loop().create_future())
        self._waiting.append(entry)
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        try:
            return await entry[1]
        except asyncio.CancelledError:
            # The sender gave up, and its room is about to be given to another.
            self._waiting = deque(other for other in self._waiting if other is not entry)
            raise

    async def close(self) -> None:
        if self._draining:
            await self._draining
        self._worker.shutdown()

    def _check_room(self, size: int) -> None:
        if self.held + size > self._capacity:
            raise BusyError("The server has more waiting than it can hold. Try again.")

    async def _drain(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            group = list(self._waiting)
            outcomes = await loop.run_in_executor(self._worker, self._process, [parcel for parcel, _ in group])
            for entry, outcome in zip(group, outcomes, strict=False):
                if self._waiting and self._waiting[0] is entry:
                    self._waiting.popleft()
                if entry[1].done():
                    continue
                if isinstance(outcome, Exception):
                    entry[1].set_exception(outcome)
                else:
                    entry[1].set_result(outcome)

    def _process(self, parcels: list[Parcel]) -> list[Response | Exception]:
        """The outcomes of as many of the first parcels as make one group."""
        outcomes: list[Response | Exception] = []
        ready: dict[int, _Prepared] = {}
        size = 0
        for index, parcel in enumerate(parcels):
            if size > GROUP_BYTES or parcel.ingest is not parcels[0].ingest:
                break
            try:
                ready[index] = prepared = self._prepare(parcel)
                outcomes.append(prepared.response)
                size += prepared.size
            except Exception as error:
                outcomes.append(error)
                size += GROUP_BYTES // 8  # it may have been inflated to the limit
        for index, failure in self._commit(parcels[0].ingest, ready).items():
            outcomes[index] = failure
        return outcomes

    def _prepare(self, parcel: Parcel) -> _Prepared:
        body = inflate(parcel.body, parcel.encoding, self.limit)
        request = decode(parcel.signal, body, parcel.content_type)
        response = parcel.ingest.prepare(request, None if parcel.content_type == JSON else body)
        return _Prepared(request, response, len(body))

    def _commit(self, ingest: Ingest, ready: dict[int, _Prepared]) -> dict[int, Exception]:
        if not ready:
            return {}
        try:
            with self._metrics.commit_seconds.time():
                ingest.commit([prepared.request for prepared in ready.values()])
        except StoreUnavailableError as error:
            self._outage.began(error)
            return dict.fromkeys(ready, error)
        except Exception as error:
            if len(ready) == 1:
                return dict.fromkeys(ready, error)
            alone = [self._commit(ingest, {index: prepared}) for index, prepared in ready.items()]
            return {index: failure for failures in alone for index, failure in failures.items()}
        self._outage.ended()
        for prepared in ready.values():
            self._metrics.count_items(prepared.request, prepared.response)
        return {}
