"""`playhead proxy --record`: real calls pass through, and each becomes a tool span."""
