"""A real MCP server: over HTTP on the port given, or else on standard input and output."""

import random
import sys

from mcp.server import MCPServer

server = MCPServer("dice", log_level="ERROR")


@server.tool()
def roll(sides: int) -> int:
    """Roll a die."""
    return random.randrange(sides)


if len(sys.argv) > 1:
    server.run("streamable-http", port=int(sys.argv[1]))
else:
    server.run()
