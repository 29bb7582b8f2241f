"""A run, written for people and for CI systems. Nothing here changes a verdict."""
