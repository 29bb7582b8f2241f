"""The recorded OTLP requests in tests/fixtures/traces."""

import json
from collections import defaultdict
from pathlib import Path

from playhead.assemble import assemble, identify
from playhead.otlp.requests import decode, signal_at
from playhead.otlp.spans import read_logs, read_spans

FOLDER = Path(__file__).parents[1] / "fixtures" / "traces"
PRODUCERS = sorted(path.name for path in FOLDER.iterdir() if path.is_dir())


def requests_of(producer):
    """Each request's path, content type and body."""
    for path in sorted((FOLDER / producer).glob("0*")):
        content_type = "application/json" if path.suffix == ".json" else "application/x-protobuf"
        yield f"/v1/{path.stem.partition('-')[2]}", content_type, path.read_bytes()


def spans_of(producer):
    spans = []
    for path, content_type, body in requests_of(producer):
        request = decode(signal_at(path), body, content_type)
        spans += read_logs(request.resource_logs) if path.endswith("logs") else read_spans(request.resource_spans)
    return spans


def sessions_from(spans):
    traces, groups = defaultdict(list), defaultdict(list)
    for span in spans:
        traces[span.trace_id].append(span)
    for trace in traces.values():
        if identity := identify(trace):
            groups[identity.session_id] += trace
    return sorted(map(assemble, groups.values()), key=lambda session: session.start_ns)


def truth_of(producer):
    return json.loads((FOLDER / producer / "truth.json").read_text())["sessions"]
