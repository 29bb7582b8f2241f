"""Recorded spans wait on disk until the store has them, so an outage neither slows a call nor loses one."""

import asyncio
import logging
import time
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from playhead.session.errors import PlayheadError

_RETRY_SECONDS = 2
_BATCH_BYTES = 8 << 20

log = logging.getLogger(__name__)


class Spool:
    """`deliver` takes a serialised OTLP request. Proxies may share a folder, since a span sent twice counts once."""

    def __init__(self, folder: Path, deliver: Callable[[bytes], None]) -> None:
        self._folder = folder
        self._deliver = deliver
        self._added = asyncio.Event()
        self._failing = False

    def add(self, request: bytes) -> None:
        partial = self._folder / f"{time.time_ns()}-{uuid.uuid4().hex}"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(request)
            partial.rename(partial.with_suffix(".otlp"))
        except OSError as error:
            log.error("A call was passed through but not recorded: %s", error)
        self._added.set()

    @asynccontextmanager
    async def delivering(self) -> AsyncIterator[None]:
        task = asyncio.create_task(self._keep_delivering())
        try:
            yield
        finally:
            task.cancel()
            await asyncio.to_thread(self._deliver_waiting)

    async def _keep_delivering(self) -> None:
        while True:
            self._added.clear()
            await asyncio.to_thread(self._deliver_waiting)
            await (asyncio.sleep(_RETRY_SECONDS) if self._failing else self._added.wait())

    def _deliver_waiting(self) -> None:
        waiting = sorted(self._folder.glob("*.otlp"), reverse=True)
        while waiting:
            batch, sent = bytearray(), []  # protobuf messages merge when joined
            while waiting and len(batch) < _BATCH_BYTES:
                sent.append(waiting.pop())
                with suppress(FileNotFoundError):
                    batch += sent[-1].read_bytes()
            try:
                self._deliver(bytes(batch))
            except PlayheadError as error:
                if not self._failing:
                    log.warning("Recordings wait in %s until they can be stored. %s", self._folder, error)
                self._failing = True
                return
            for path in sent:
                path.unlink(missing_ok=True)
        self._failing = False
