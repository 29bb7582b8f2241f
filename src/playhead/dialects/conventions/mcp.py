"""MCP clients and servers. They name the tool, and leave its content to the framework's span."""

from playhead.dialects.dialect import Dialect

DIALECT = Dialect(
    name="MCP",
    prefixes=("mcp.", "jsonrpc.", "fastmcp."),
    kinds={"mcp.method.name": {"tools/call": "tool"}},
    remedies={
        "content_off": "MCP's own spans hold no arguments or results. Instrument the agent's framework or model "
        "client too, or record through `playhead proxy`."
    },
)
