"""The vocabulary that every other package shares: plain values, with no I/O."""
