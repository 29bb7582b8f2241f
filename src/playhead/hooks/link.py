"""Talking to the sidecar. A bare socket, since the agent's own HTTP libraries may be instrumented or patched."""

from __future__ import annotations

import _socket
import json
import os
from typing import Any

settings: dict[str, Any] = json.loads(os.environ.get("PLAYHEAD_HOOKS", "{}"))
sidecar = {"url": os.environ.get("PLAYHEAD_SIDECAR", "")}  # kept, in case the agent clears its environment
_idle: list[_socket.socket] = []
os.register_at_fork(after_in_child=_idle.clear)


def rpc(name: str, **fields: Any) -> Any:
    """A method of proto/playhead/v1/sidecar.proto."""
    return post(f"/playhead.v1.Sidecar/{name}", fields)


def tell_runner(event: str, **fields: Any) -> Any:
    return post(f"/playhead/runner/{event}", fields)


def post(path: str, fields: dict[str, Any]) -> Any:
    body = json.dumps(fields).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    connection = _connection()
    connection.sendall(head.encode() + b"\r\n\r\n" + body)
    received = bytearray()
    while (start := received.find(b"\r\n\r\n")) < 0:
        received += _receive(connection)
    length = int(received[:start].lower().partition(b"content-length:")[2].split()[0])
    while len(received) < start + 4 + length:
        received += _receive(connection)
    _idle.append(connection)
    if received[9:12] != b"200":
        raise ConnectionError(f"Playhead's sidecar refused {path}: {received[start + 4 :].decode()}")
    return json.loads(received[start + 4 :])


def _connection() -> _socket.socket:
    try:
        return _idle.pop()
    except IndexError:
        host, _, port = sidecar["url"].removeprefix("http://").rpartition(":")
        connection = _socket.socket()
        connection.settimeout(None)
        connection.connect((host, int(port or 0)))
        return connection


def _receive(connection: _socket.socket) -> bytes:
    if chunk := connection.recv(1 << 16):
        return chunk
    raise ConnectionError("Playhead's sidecar has closed the connection")


def to_json(value: Any) -> str:
    return json.dumps(value, default=_plain, skipkeys=True)


def _plain(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if hasattr(value, "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    return list(value) if isinstance(value, (set, frozenset)) else str(value)
