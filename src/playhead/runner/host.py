"""Where the agent's processes start: on this machine, or in the other container of a pod."""

import asyncio
import os
import shutil
import socket
import sys
from contextvars import ContextVar
from pathlib import Path

from playhead import hooks
from playhead.session import jsontext
from playhead.session.errors import UsageError


class Host:
    outer_fence: str | None = None

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.environment = dict(os.environ)
        self.python = sys.executable
        self.hooks = Path(hooks.__file__).parent

    def find(self, name: str, environment: dict[str, str]) -> str:
        found = shutil.which(str(self.folder / name) if "/" in name else name, path=environment.get("PATH"))
        if found is None:
            raise UsageError(f"The agent's command starts with {name!r}, which is not a program here. Give its path.")
        return found

    def is_python_script(self, path: str) -> bool:
        with open(path, "rb") as file:
            first_line = file.readline(256)
        return first_line.startswith(b"#!") and b"python" in first_line

    def has_file(self, name: str) -> bool:
        if not (self.folder / name).exists():
            raise UsageError(f"The agent's script {name} is not in {self.folder}, which its command starts in.")
        return (self.folder / name).is_file()

    async def spawn(
        self, command: list[str], environment: dict[str, str], stdin: int, output: int
    ) -> asyncio.subprocess.Process | None:
        # In a session of its own, so that Ctrl-C reaches only the runner, and this outlives it to clean up.
        return await asyncio.create_subprocess_exec(
            *command,
            stdin=stdin,
            stdout=output,
            stderr=output,
            cwd=self.folder,
            env=environment,
            start_new_session=True,
        )


class PodHost(Host):
    """`hooks/porter.py` is at the other end. Its files can't be seen from here."""

    outer_fence = "NetworkPolicy"

    def __init__(self, porter: socket.socket, shared_hooks: Path) -> None:
        greeting = jsontext.parse(porter.makefile("rb").readline())
        self.environment, self.python, self.hooks = greeting["environment"], greeting["python"], shared_hooks
        self._porter = porter

    def find(self, name: str, environment: dict[str, str]) -> str:
        return name

    def is_python_script(self, path: str) -> bool:
        return False

    def has_file(self, name: str) -> bool:
        return name.endswith(".py")

    async def spawn(self, command: list[str], environment: dict[str, str], stdin: int, output: int) -> None:
        order = jsontext.dump({"command": command, "environment": environment}).encode()
        socket.send_fds(self._porter, [len(order).to_bytes(4)], [stdin, output])
        self._porter.sendall(order)

    def dismiss(self) -> None:
        self._porter.sendall(bytes(4))


pod_host: ContextVar[PodHost | None] = ContextVar("pod_host", default=None)


def current_host(folder: Path) -> Host:
    return pod_host.get() or Host(folder)
