"""`playhead proxy`: a sidecar that outlives any one replay."""
