"""Python's audit events as a fence. Inside a network namespace they only name what the namespace blocks."""

from __future__ import annotations

import _socket
import os
import sys
from contextlib import suppress
from typing import Any

from .link import settings, sidecar, tell_runner

_SENDS = ("socket.connect", "socket.sendto", "socket.sendmsg")
_STARTS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn")
_WATCHED = frozenset({*_SENDS, *_STARTS, "socket.getaddrinfo", "socket.gethostbyname", "socket.bind"})
_LOOPBACK = ("localhost", "127.0.0.1", "::1", "0.0.0.0", "::", "")
_PASSED_ON = {name: os.environ.get(name, "") for name in ("PLAYHEAD_HOOKS", "PYTHONPATH")}
_own_sockets: list[Any] = []  # those that the agent listens on itself


def install() -> None:
    if settings["fence"] != "open":
        sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _WATCHED:
        return
    if event == "socket.bind":
        _own_sockets.append(arguments[0])
    elif event in _SENDS:
        _check_address(arguments[1])
    elif event in _STARTS:
        _check_program(event, arguments)
    else:
        _check_name(arguments[0], arguments[1] if len(arguments) > 1 else 0)


def _check_address(address: Any) -> None:
    if address is None or address in _listening():
        return
    if not isinstance(address, tuple):
        path = os.fsdecode(address)
        if path not in settings["allow"] and (settings["fence"] == "audit" or path in settings["hidden"]):
            _block(path)
        return
    host, port = address[:2]
    local = (port for port in (*settings["ports"], sidecar["url"].rpartition(":")[2], *_own_ports()))
    if not (host in _LOOPBACK and str(port) in map(str, local)) and f"{host}:{port}" not in settings["allow"]:
        _block(f"{host}:{port}")


def _check_name(host: Any, port: Any) -> None:
    name = os.fsdecode(host or "")
    allowed = any(each.rpartition(":")[0] == name for each in settings["allow"])
    if name not in (*_LOOPBACK, _socket.gethostname()) and not allowed:
        _block(f"{name}:{port or 0}")


def _check_program(event: str, arguments: tuple[Any, ...]) -> None:
    """Only another Python that loads these hooks stays inside this fence."""
    if settings["fence"] != "audit":
        return
    program = os.fsdecode(arguments[1 if event == "os.spawn" else 0])
    if event != "os.system" and os.path.basename(program).startswith("python"):
        environment = os.environ if arguments[-1] is None else arguments[-1]
        if not {"-I", "-E", "-S"} & set(map(str, arguments[-2 if event != "subprocess.Popen" else 1])):
            environment.update(_PASSED_ON, PLAYHEAD_SIDECAR=sidecar["url"])
            return
    if os.path.basename(program) not in settings["allow"]:
        _block(os.path.basename(program.split()[0]))


def _listening() -> list[Any]:
    found = []
    for each in _own_sockets:
        with suppress(OSError):
            found.append(each.getsockname())
    return found


def _own_ports() -> list[int]:
    return [address[1] for address in _listening() if isinstance(address, tuple)]


def _block(address: str) -> None:
    if sidecar["url"]:
        with suppress(OSError):
            tell_runner("blocked", address=address)
    if settings["fence"] == "audit":
        raise PermissionError(f"Playhead's fence blocked {address}")
