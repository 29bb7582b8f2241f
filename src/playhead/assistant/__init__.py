"""Playhead for coding assistants, over MCP. It can't promote: accepting a change is for a person."""
