"""The one way in for telemetry, live or imported: check each item, mask, store, and only then acknowledge."""

from playhead.ingest.pipeline import Ingest

__all__ = ["Ingest"]
