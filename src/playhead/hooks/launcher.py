"""The process that every case is forked from. It holds third-party imports, and nothing of the agent's own.

Its standard input is a socket. On it, "f" forks a case, "w" imports modules and "k" kills a case. When it closes,
however the runner ended, every process started from here is killed.
"""

from __future__ import annotations

import glob
import json
import os
import select
import signal
import socket
import sys
from contextlib import suppress
from typing import Any

from . import case, namespaces, warming
from .link import settings


def main() -> None:
    control = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.path.pop(0)  # the working directory, which `-c` put there
    try:
        if settings["fence"] == "namespace":
            namespaces.enter(settings["hidden"], settings["hosts_file"])
    except OSError as error:
        _send(control, str(error))
        return
    namespaces.adopt_orphans()
    _send(control, None)
    channels: dict[int, socket.socket] = {}
    try:
        descriptors = _serve(control, channels)
    finally:
        if channels or control.fileno() >= 0:
            _kill_all(channels)
    if descriptors:
        case.run(*descriptors)


def _serve(control: socket.socket, channels: dict[int, socket.socket]) -> list[int]:
    """Return in each forked child, with its channel and output files, and in the parent once the runner has gone."""
    woken, waker = socket.socketpair()
    waker.setblocking(False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(waker.fileno())
    while True:
        if woken in select.select([control, woken], [], [])[0]:
            woken.recv(4096)
            _reap(channels)
            continue
        order, descriptors, _, _ = socket.recv_fds(control, 1, 3)
        if not order:
            return []
        if order == b"k":
            process = int.from_bytes(control.recv(4, socket.MSG_WAITALL), "big")
            if process in channels:
                _kill(-process)
        elif order == b"w":
            with socket.socket(fileno=descriptors[0]) as channel:
                _send(channel, warming.warm(json.loads(channel.makefile("rb").readline())))
        elif process := os.fork():
            channels[process] = socket.socket(fileno=descriptors[0])
            for descriptor in descriptors[1:]:
                os.close(descriptor)
        else:
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            for inherited in (control, woken, waker, *channels.values()):
                inherited.close()
            channels.clear()
            return descriptors


def _reap(channels: dict[int, socket.socket]) -> None:
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if channel := channels.pop(ended[0], None):
                _kill(-ended[0])
                with channel, suppress(OSError):
                    _send(channel, {"exit": os.waitstatus_to_exitcode(ended[1])})


def _kill_all(channels: dict[int, socket.socket]) -> None:
    for process in channels:
        _kill(-process)
    while children := _children():
        for process in children:
            _kill(process)
            os.waitpid(process, 0)


def _children() -> list[int]:
    found = []
    for path in glob.glob("/proc/[0-9]*/stat"):
        with suppress(OSError), open(path, "rb") as file:
            if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(path.split("/")[2]))
    return found


def _kill(process: int) -> None:
    with suppress(OSError):
        os.kill(process, signal.SIGKILL)


def _send(channel: socket.socket, message: Any) -> None:
    channel.sendall(json.dumps(message).encode() + b"\n")
