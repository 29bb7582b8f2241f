"""The runner's end of `hooks/launcher.py`."""

import asyncio
import os
import socket
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Self

from playhead.runner.host import Host
from playhead.session import jsontext
from playhead.session.errors import PlayheadError
from playhead.session.jsontext import Json

_START = "from playhead_hooks.launcher import main; main()"
_KEPT_OUTPUT = 1 << 16  # bytes, from the end
_LONGEST_LINE = 1 << 24


class NoNamespacesError(Exception):
    """The kernel, or the container's settings, don't allow them."""


class Child:
    """A case's process, which waits for its order once it has made its sockets."""

    def __init__(self) -> None:
        self.listeners: list[socket.socket] = []
        self.used: Json = None  # what it imported, if it was asked to say
        self.outputs = [tempfile.TemporaryFile(), tempfile.TemporaryFile()]  # noqa: SIM115
        self.channel, self.far_end = socket.socketpair()
        self.launcher: Launcher | None = None
        self._process: int | None = None

    async def begin(self) -> None:
        self.far_end.close()
        loop, readable = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(self.channel, readable.set)
        try:
            await readable.wait()
        finally:
            loop.remove_reader(self.channel)
        process, descriptors, _, _ = socket.recv_fds(self.channel, 4, 250)
        if not descriptors:
            raise PlayheadError(f"The agent's process could not be set up: {_tail(self.outputs[1])[-500:]}")
        self._process = int.from_bytes(process)
        self.listeners = [socket.socket(fileno=descriptor) for descriptor in descriptors]

    async def run(self, order: dict[str, Json]) -> int:
        """Its exit code."""
        reader, writer = await asyncio.open_unix_connection(sock=self.channel, limit=_LONGEST_LINE)
        try:
            writer.write(jsontext.dump(order).encode() + b"\n")
            while line := await reader.readline():
                message = jsontext.parse(line)
                self.used = message.get("used", self.used)
                if "exit" in message:
                    self._process = None
                    return int(message["exit"])
            raise PlayheadError("The process that starts the agent has died.")
        finally:
            writer.close()

    def output(self) -> tuple[str, str]:
        return _tail(self.outputs[0]), _tail(self.outputs[1])

    def close(self) -> None:
        if self._process and self.launcher:
            self.launcher.kill(self._process)
        for file in self.outputs:
            file.close()
        for each in (*self.listeners, self.channel):
            each.close()


class Launcher:
    def __init__(self, process: asyncio.subprocess.Process | None, control: socket.socket) -> None:
        self._process = process
        self._control = control

    @classmethod
    async def start(cls, host: Host, interpreter: str, environment: dict[str, str]) -> Self:
        control, far_end = socket.socketpair()
        with far_end, tempfile.TemporaryFile() as said:
            process = await host.spawn([interpreter, "-c", _START], environment, far_end.fileno(), said.fileno())
            far_end.close()
            control.setblocking(False)
            launcher = cls(process, control)
            greeting = await asyncio.get_running_loop().sock_recv(control, 4096)
            control.setblocking(True)
            if greeting.strip() == b"null":
                return launcher
            await launcher.close()
            if greeting:
                raise NoNamespacesError(jsontext.parse(greeting))
            raise PlayheadError(f"{interpreter} can't load Playhead's hooks, which need Python 3.9: {_tail(said)}")

    async def fork(self, child: Child) -> None:
        self._send(b"f", [child.far_end, *child.outputs])
        child.launcher = self
        await child.begin()

    def kill(self, process: int) -> None:
        """By way of the launcher, since the id may belong to another container."""
        with suppress(OSError):
            self._control.sendall(b"k" + process.to_bytes(4))

    async def warm(self, used: Json) -> str | None:
        """Return why cases must not be forked from this process any more, if that is so."""
        near_end, far_end = socket.socketpair()
        with far_end:
            self._send(b"w", [far_end])
        reader, writer = await asyncio.open_unix_connection(sock=near_end)
        writer.write(jsontext.dump(used).encode() + b"\n")
        line = await reader.readline()
        writer.close()
        reason: str | None = jsontext.parse(line) if line else "importing its libraries ended the process"
        return reason

    async def close(self) -> None:
        self._control.close()
        if self._process is None:
            return
        try:
            await asyncio.wait_for(self._process.wait(), 3)
        except TimeoutError:  # it is importing, or an import has started a thread
            self._process.kill()
            await self._process.wait()

    def _send(self, order: bytes, files: Sequence[socket.socket | IO[bytes]]) -> None:
        try:
            socket.send_fds(self._control, [order], [file.fileno() for file in files])
        except OSError:
            raise PlayheadError("The process that starts the agent has died.") from None


def _tail(file: IO[bytes]) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - _KEPT_OUTPUT, 0))
    return file.read().decode(errors="replace")
