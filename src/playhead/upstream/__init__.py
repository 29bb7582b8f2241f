"""Live model calls, made with Playhead's own addresses and keys."""

from playhead.upstream.client import Upstream
from playhead.upstream.endpoints import UpstreamError
from playhead.upstream.spend import shared_spend

__all__ = ["Upstream", "UpstreamError", "shared_spend"]
