"""From a set of spans to a session. Order, duplicates and batching never change the result."""

from playhead.assemble.identity import Identity, identify
from playhead.assemble.session import assemble
from playhead.assemble.summary import searchable_text, summarise

# Raise this when a dialect or assembly reads spans differently, so that stores index their sessions again.
VERSION = 1

__all__ = ["VERSION", "Identity", "assemble", "identify", "searchable_text", "summarise"]
