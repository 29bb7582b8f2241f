"""Why a run's calls missed their recordings, and the narrowest rules under which they would match."""

from playhead.misses.advice import Advice, advise

__all__ = ["Advice", "advise"]
