"""One call to a real MCP server, for a tool whose policy is `passthrough`."""

import os
from collections.abc import Mapping
from contextlib import AsyncExitStack
from pathlib import Path

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from playhead.experiment.wire import McpServer
from playhead.session.jsontext import Json
from playhead.sidecar.wire.passing import passed_headers


async def call_live(
    server: McpServer, folder: Path, tool: str, arguments: Json, headers: Mapping[str, str]
) -> dict[str, Json]:
    """The server's reply. Raise OSError where it can't be reached."""
    if not server.url and not server.command:
        raise OSError("give the real server's `url` or `command` there")
    try:
        async with AsyncExitStack() as stack:
            if server.command:
                program, *rest = server.command
                client = Client(StdioServerParameters(command=program, args=rest, env=dict(os.environ), cwd=folder))
            else:
                own = ("mcp-", "content-", "accept")
                kept = {name: value for name, value in passed_headers(headers) if not name.lower().startswith(own)}
                http = await stack.enter_async_context(httpx2.AsyncClient(headers=kept, timeout=None))
                client = Client(streamable_http_client(str(server.url), http_client=http))
            await stack.enter_async_context(client)
            try:
                result = await client.call_tool(tool, arguments)
            except MCPError as error:
                return {"error": error.error.model_dump(mode="json", exclude_none=True)}
            return {"result": result.model_dump(mode="json", by_alias=True, exclude_none=True)}
    except* Exception as errors:
        raise OSError(repr(errors.exceptions[0])) from None
