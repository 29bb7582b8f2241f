"""`playhead demo`: the whole loop on a bundled agent and a scripted model."""
