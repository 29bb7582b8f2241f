"""An experiment as an Indexed Job: `job` runs it from outside, and `pod` is each shard's sidecar."""
