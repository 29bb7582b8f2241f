"""Scores as `gen_ai.evaluation.result` events, for the backends that the server forwards to."""

import time

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from playhead.otlp.encode import add_attributes
from playhead.session.model import Session
from playhead.session.scores import Score


def evaluation_events(session: Session, scores: list[Score]) -> bytes:
    """Each is attached to the span of the session's last step."""
    request = ExportLogsServiceRequest()
    group = request.resource_logs.add()
    add_attributes(group.resource.attributes, {"service.name": session.agent})
    scoped = group.scope_logs.add(scope={"name": "playhead"})
    last = next((step for step in reversed(session.steps) if step.span_id and step.trace_id), None)
    for score in scores:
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
