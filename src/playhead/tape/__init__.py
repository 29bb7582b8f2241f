"""The only place that decides what a call gets: serve, raise, run or block. It does no I/O."""
