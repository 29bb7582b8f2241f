"""Replay production sessions against your real agent, and see what a change broke."""
