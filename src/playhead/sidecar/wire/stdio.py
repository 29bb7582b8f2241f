"""MCP on this process's standard input and output, answered by a sidecar."""

import asyncio
import sys
import threading
from collections.abc import AsyncIterator

import aiohttp

from playhead.session import jsontext
from playhead.sidecar.wire.mcp import INTERNAL_ERROR, failure
from playhead.sidecar.wire.passing import new_client

LINE = 1 << 30


async def read_lines() -> AsyncIterator[bytes]:
    """In a thread that exit does not wait for, since standard input may be a file, which asyncio can't watch."""
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[bytes] = asyncio.Queue()

    def read() -> None:
        with open(sys.stdin.fileno(), "rb", closefd=False) as stream:
            for line in stream:
                loop.call_soon_threadsafe(lines.put_nowait, line)
        loop.call_soon_threadsafe(lines.put_nowait, b"")

    threading.Thread(target=read, daemon=True).start()
    while line := await lines.get():
        yield line


def write_line(line: bytes) -> None:
    sys.stdout.buffer.write(line.rstrip(b"\r\n") + b"\n")
    sys.stdout.buffer.flush()


async def bridge(url: str, headers: dict[str, str]) -> None:
    """One message at a time, so that identical calls get their recordings in the order that they were sent."""
    async with new_client() as client:
        async for line in read_lines():
            if not line.strip():
                continue
            try:
                async with client.post(url, data=line, headers=headers) as response:
                    if response.status in (401, 403):
                        response.raise_for_status()
                    reply = await response.read()
            except aiohttp.ClientError as error:
                reply = _unanswered(line, f"No Playhead sidecar answers at {url}, so nothing was run: {error}")
            if reply:
                write_line(reply)


def _unanswered(line: bytes, why: str) -> bytes:
    message = jsontext.parse_or_text(line.decode(errors="replace"))
    if not isinstance(message, dict) or "id" not in message:
        return b""
    return jsontext.dump({"jsonrpc": "2.0", "id": message["id"]} | failure(INTERNAL_ERROR, why)).encode()
