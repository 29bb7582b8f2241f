"""Playhead's own spans: from the recording proxy, and from importing transcripts and exports."""

from playhead.dialects.dialect import Dialect

DIALECT = Dialect(
    name="Playhead",
    rank=10,
    prefixes=("playhead.",),
    kinds={"playhead.session": {"*": "agent"}, "playhead.transcript": {"*": "agent"}},
    fields={
        "session": ("playhead.session",),
        "transcript": ("playhead.transcript",),
        "server": ("playhead.tool.server",),
        "wire": ("playhead.tool.wire",),
    },
)
