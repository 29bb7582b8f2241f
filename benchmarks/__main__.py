"""Playhead and its peers, side by side and with default settings. It prints a Markdown table."""

import argparse
import contextlib
import tempfile
from pathlib import Path

from benchmarks import ingest, replay, scale

PARTS = {"ingest": ingest.measure, "replay": replay.measure, "scale": scale.measure}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
parser.add_argument("--alone", action="store_true", help="leave the peers out")
options = parser.parse_args()
print("| Work | Playhead | Peer | Better by |\n|---|---|---|---|")
for name in options.parts or PARTS:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        PARTS[name](Path(folder), with_peers=not options.alone)
