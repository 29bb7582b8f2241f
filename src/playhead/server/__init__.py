"""`playhead serve`: the OTLP receivers, the API and the background work, in one event loop.

To add to it: routes and jobs go in `parts.py`, settings in `settings.py`.
"""

from playhead.server.embed import Embedded, embedded

__all__ = ["Embedded", "embedded"]
