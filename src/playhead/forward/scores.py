"""Scores as `gen_ai.evaluation.result` events, for the backends that the server forwards to."""

import time
from collections.abc import Sequence

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from playhead.otlp.encode import add_attributes
from playhead.session.model import Session
from playhead.session.scores import Score
from playhead.store import Store

_AT_ONCE = 200


def queue_scores(store: Store, queues: Sequence[str]) -> bool:
    """Return whether there were any."""
    waiting = store.scores.unforwarded(_AT_ONCE)
    sessions = {session.id: session for session in store.sessions.load(sorted({name for name, _ in waiting}))}
    events = [(name, score, _event(sessions.get(name) or Session(id=name, agent=""), score)) for name, score in waiting]
    if events:
        store.scores.forward(events, queues)
    return bool(events)


def _event(session: Session, score: Score) -> bytes:
    """It is attached to the span of the session's last step."""
    request = ExportLogsServiceRequest()
    group = request.resource_logs.add()
    add_attributes(group.resource.attributes, {"service.name": session.agent})
    scoped = group.scope_logs.add(scope={"name": "playhead"})
    last = next((step for step in reversed(session.steps) if step.span_id and step.trace_id), None)
    record = scoped.log_records.add(event_name="gen_ai.evaluation.result", time_unix_nano=time.time_ns())
    if last:
        record.trace_id, record.span_id = bytes.fromhex(last.trace_id or ""), bytes.fromhex(last.span_id or "")
    verdict = None if score.passed is None else "pass" if score.passed else "fail"
    attributes = {
        "gen_ai.evaluation.name": score.name,
        "gen_ai.evaluation.score.value": float(score.value) if isinstance(score.value, int | float) else None,
        "gen_ai.evaluation.score.label": score.value if score.kind == "label" else verdict,
        "gen_ai.evaluation.explanation": score.explanation or score.error,
        "gen_ai.response.id": next((call.response_id for call in reversed(session.model_calls)), None),
        "gen_ai.conversation.id": session.conversation_id,
        "error.type": "unjudged" if score.error else None,
        "playhead.session.id": session.id,
    }
    add_attributes(record.attributes, {name: value for name, value in attributes.items() if value is not None})
    return request.SerializeToString()
