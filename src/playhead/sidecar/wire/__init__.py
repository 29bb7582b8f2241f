"""The sidecar as an MCP server or an HTTP API, and as a recorder in front of the real ones."""
