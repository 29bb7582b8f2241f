"""The Linux fence: a network namespace whose only way out is through sockets that the runner holds."""

from __future__ import annotations

import ctypes
import fcntl
import os
import socket
import struct
from contextlib import suppress

_NEW_MOUNTS, _NEW_USER, _NEW_NETWORK = 0x20000, 0x10000000, 0x40000000
_BIND, _ALL_PRIVATE = 0x1000, 0x4000 | 0x40000
_SET_FLAGS, _SET_ADDRESS, _SET_MASK, _UP_AND_RUNNING = 0x8914, 0x8916, 0x891C, 0x41
_SET_SUBREAPER = 36
_libc = ctypes.CDLL(None, use_errno=True)


def _call(name: str, *arguments: object) -> None:
    if getattr(_libc, name)(*arguments):
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")


def enter(hidden: list[str], hosts_file: str | None) -> None:
    """Leave the machine's network, and cover its Unix sockets. Raise OSError where that is not allowed."""
    user, group = os.geteuid(), os.getegid()
    try:
        _call("unshare", _NEW_NETWORK | _NEW_MOUNTS)
    except PermissionError:
        _call("unshare", _NEW_USER | _NEW_NETWORK | _NEW_MOUNTS)
        for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
    _call("mount", None, b"/", None, _ALL_PRIVATE, None)
    for path in hidden:
        with suppress(FileNotFoundError):
            _call("mount", b"/dev/null", os.fsencode(path), None, _BIND, None)
    if hosts_file:
        _call("mount", os.fsencode(hosts_file), b"/etc/hosts", None, _BIND, None)


def own_network(addresses: list[str]) -> None:
    """One for this case alone, with loopback up and answering to `addresses` too."""
    _call("unshare", _NEW_NETWORK)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as control:
        fcntl.ioctl(control, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP_AND_RUNNING))
        for number, address in enumerate(each for each in addresses if not each.startswith("127.")):
            for request, value in ((_SET_ADDRESS, address), (_SET_MASK, "255.255.255.255")):
                fields = f"lo:{number}".encode(), socket.AF_INET, socket.inet_aton(value)
                fcntl.ioctl(control, request, struct.pack("16sH2x4s16x", *fields))


def adopt_orphans() -> None:
    """So that a process which left its group can still be found and ended."""
    if hasattr(_libc, "prctl"):
        _call("prctl", _SET_SUBREAPER, 1, 0, 0, 0)
