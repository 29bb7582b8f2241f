"""The sidecar as the model's base URL."""

from playhead.sidecar.model.boundary import Boundary
from playhead.sidecar.model.environment import agent_environment

__all__ = ["Boundary", "agent_environment"]
