"""Replaying a running service, whose model and tool URLs point at `playhead proxy`."""

from playhead.runner.service.replayer import open_service

__all__ = ["open_service"]
