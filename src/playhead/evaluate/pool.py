"""Worker processes for users' evaluators: one while they are quick, more while they wait on something."""

import asyncio
import contextlib
import os
import selectors
import signal
import subprocess
import sys
import weakref
from pathlib import Path
from typing import IO, cast

import msgspec

from playhead.evaluate.results import Results, unjudged
from playhead.evaluate.spec import Spec
from playhead.evaluate.target import Description
from playhead.evaluate.worker import Call, Load, Loaded
from playhead.session.errors import UsageError
from playhead.session.jsontext import Json

MOST_WORKERS = 8
LOAD_SECONDS = 300
PATIENCE_SECONDS = 0.25  # with no worker freed for this long, another is worth its start


class WorkerLost(Exception):
    pass


class Worker:
    def __init__(self, folder: Path) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", "from playhead.evaluate.worker import main; main()"],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)
        self.stop = weakref.finalize(self, _stop, self._process)

    def ask_now(self, request: Load, seconds: float) -> bytes:
        self._send(request)
        with selectors.DefaultSelector() as selector:
            selector.register(self._replies, selectors.EVENT_READ)
            if not selector.select(seconds):
                raise WorkerLost(f"timed out after {seconds:g} s")
        return self._receive()

    async def ask(self, request: Load | Call, seconds: float) -> bytes:
        self._send(request)
        loop, answered = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(self._replies, answered.set)
        try:
            async with asyncio.timeout(seconds):
                await answered.wait()
        finally:
            loop.remove_reader(self._replies)
        return self._receive()

    def _send(self, request: Load | Call) -> None:
        with contextlib.suppress(BrokenPipeError):  # the missing reply tells of it
            self._requests.write(msgspec.json.encode(request) + b"\n")
            self._requests.flush()

    def _receive(self) -> bytes:
        line = self._replies.readline()
        if not line.endswith(b"\n"):
            self.stop()
            raise WorkerLost(f"its process ended with code {self._process.returncode}")
        return line


def _stop(process: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    with contextlib.suppress(BrokenPipeError), process:
        pass  # closes the pipes and reaps it


class Pool:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._specs: list[Spec] = []
        self._descriptions: list[Description] = []
        self._idle: list[Worker] = []
        self._busy = 0
        self._loop: asyncio.AbstractEventLoop | None = None

    def add(self, spec: Spec) -> tuple[int, Description]:
        """Load one more evaluator. All are added before any is called."""
        self._idle = self._idle or [Worker(self._folder)]
        try:
            loaded = msgspec.json.decode(self._idle[0].ask_now(Load([spec]), LOAD_SECONDS), type=Loaded)
        except WorkerLost as error:
            raise UsageError(f"Evaluator {spec.target} can't be loaded: {error}.") from None
        if loaded.error:
            raise UsageError(loaded.error)
        self._specs.append(spec)
        self._descriptions += loaded.descriptions
        return len(self._specs) - 1, loaded.descriptions[0]

    async def call(self, index: int, subject: dict[str, Json], seconds: float) -> Results:
        """Raise TimeoutError after `seconds`, which count from when a worker takes the call."""
        worker = await self._take_place()
        try:
            worker = worker or await self._start()
            reply = await worker.ask(Call(index, subject, seconds), seconds)
            self._idle.append(worker)
            return msgspec.json.decode(reply, type=Results)
        except WorkerLost as error:
            return unjudged(str(error))
        finally:
            if worker and worker not in self._idle:
                worker.stop()
            self._busy -= 1
            self._freed.set()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().stop()

    async def _take_place(self) -> Worker | None:
        """An idle worker, or None where the caller is to start one."""
        if self._loop is not asyncio.get_running_loop():
            self._loop, self._queue, self._freed = asyncio.get_running_loop(), asyncio.Lock(), asyncio.Event()
        async with self._queue:
            while self._busy and not self._idle:
                self._freed.clear()
                try:
                    async with asyncio.timeout(PATIENCE_SECONDS if self._busy < MOST_WORKERS else None):
                        await self._freed.wait()
                except TimeoutError:
                    break
            self._busy += 1
            return self._idle.pop() if self._idle else None

    async def _start(self) -> Worker:
        worker = Worker(self._folder)
        loaded = msgspec.json.decode(await worker.ask(Load(self._specs), LOAD_SECONDS), type=Loaded)
        if loaded.descriptions != self._descriptions:
            raise WorkerLost(loaded.error or "its source changed since it was loaded; start again")
        return worker
