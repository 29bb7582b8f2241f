"""The real server inside another program, on free loopback ports."""

import asyncio
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from playhead.server.app import Addresses, serving
from playhead.server.settings import Settings
from playhead.session.jsontext import Json
from playhead.store import Store, open_store


class Embedded(NamedTuple):
    url: str
    grpc_address: str
    store: Store


@contextmanager
def embedded(db: str | Path, **settings: Json) -> Iterator[Embedded]:
    """Serve from a thread until the block ends. Settings come only from the arguments, never the environment."""
    chosen = Settings.model_validate({"http_port": 0, "grpc_port": 0} | settings)
    started: Future[Addresses] = Future()
    stop: Future[None] = Future()

    async def serve(store: Store) -> None:
        try:
            async with serving(chosen, store) as addresses:
                started.set_result(addresses)
                await asyncio.wrap_future(stop)
        except Exception as error:
            if started.done():
                raise
            started.set_exception(error)

    with open_store(db) as store:
        thread = threading.Thread(target=asyncio.run, args=[serve(store)], name="playhead-server", daemon=True)
        thread.start()
        try:
            yield Embedded(*started.result(), store)
        finally:
            stop.set_result(None)
            thread.join()
