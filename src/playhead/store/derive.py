"""From stored records to sessions. A fault in a dialect spoils one session, and never holds up the others."""

import hashlib
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from playhead.assemble.identity import identify_nodes
from playhead.assemble.session import assemble_nodes
from playhead.assemble.tree import plant
from playhead.dialects.node import Node
from playhead.session.model import Problem, Session
from playhead.session.span import Span
from playhead.store.index import LONGEST_VALUE
from playhead.store.records import as_spans, unpack_traces

_NO_SESSION = "\x02"  # starts the key of a bundle whose one trace has nothing to do with agents

log = logging.getLogger(__name__)


@dataclass
class ReadTrace:
    """Its tree is planted once, for both its key and its session."""

    spans: list[Span]

    @cached_property
    def nodes(self) -> list[Node]:
        return plant(self.spans)

    def __del__(self) -> None:
        """Nodes point at each other, so their spans would otherwise wait for a full garbage collection."""
        for node in vars(self).get("nodes", ()):
            node.children, node.run = [], None


def key_of(trace_id: bytes, trace: ReadTrace) -> str:
    """The bundle that a trace belongs in. For a session, its id."""
    try:
        identity = identify_nodes(trace.nodes)
    except Exception as error:
        log.error("Trace %s could not be identified: %s", trace_id.hex(), type(error).__name__)
        return trace_id.hex()
    if identity is None:
        return _NO_SESSION + trace_id.hex()
    key = identity.session_id
    return key if 0 < len(key) <= LONGEST_VALUE else hashlib.sha256(key.encode()).hexdigest()[:32]


def is_session(key: str) -> bool:
    return not key.startswith(_NO_SESSION)


def session_of(key: str, traces: Sequence[ReadTrace]) -> Session:
    try:
        session = assemble_nodes(node for trace in traces for node in trace.nodes)
    except Exception as error:
        log.error("Session %s could not be assembled: %s", key, type(error).__name__)
        session = _unreadable([span for trace in traces for span in trace.spans], error)
    session.id = key
    return session


def spans_in(bundle: bytes) -> list[Span]:
    return [span for trace in unpack_traces(bundle).values() for span in as_spans(trace)]


def _unreadable(spans: Iterable[Span], error: Exception) -> Session:
    problem = Problem(
        "unreadable",
        f"Playhead failed while reading these spans ({type(error).__name__}).",
        "Report it as a bug. The spans are kept, and a later version will read them again.",
    )
    trace_ids = sorted({span.trace_id for span in spans})
    start_ns, end_ns = min(span.start_ns for span in spans), max(span.end_ns for span in spans)
    return Session(
        id="",
        agent="unknown",
        replayable=False,
        problems=[problem],
        trace_ids=trace_ids,
        start_ns=start_ns,
        end_ns=end_ns,
    )
