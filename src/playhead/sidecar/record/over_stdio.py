"""Recording an MCP server that speaks on its standard input and output."""

import asyncio
import secrets
from contextlib import suppress
from pathlib import Path

from playhead.session import jsontext
from playhead.session.errors import UsageError
from playhead.sidecar.record.mcp_tap import Exchanges, McpTap
from playhead.sidecar.wire import stdio


async def record_stdio(tap: McpTap, command: list[str], folder: Path) -> None:
    """Until the server exits, as it should when the client closes its input."""
    pipe = asyncio.subprocess.PIPE
    try:
        server = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, cwd=folder, limit=stdio.LINE)
    except OSError as error:
        raise UsageError(f"The MCP server {command[0]!r} can't be started: {error.strerror}.") from None
    assert server.stdin and server.stdout
    exchanges = Exchanges(tap, [], connection=secrets.token_hex(8))

    async def pass_requests(to_server: asyncio.StreamWriter) -> None:
        with suppress(ConnectionError):
            async for line in stdio.read_lines():
                exchanges.from_client(jsontext.parse_or_text(line.decode(errors="replace")))
                to_server.write(line)
                await to_server.drain()
        to_server.close()

    passing = asyncio.create_task(pass_requests(server.stdin))
    try:
        async for line in server.stdout:
            exchanges.from_server(jsontext.parse_or_text(line.decode(errors="replace")))
            stdio.write_line(line)
    finally:
        passing.cancel()
        with suppress(ProcessLookupError):
            server.terminate()
        await server.wait()
