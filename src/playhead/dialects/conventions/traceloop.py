"""OpenLLMetry's own attributes, beside the GenAI ones."""

from playhead.dialects.dialect import Dialect

_PROPERTY = "traceloop.association.properties."

DIALECT = Dialect(
    name="OpenLLMetry",
    rank=42,
    prefixes=("traceloop.",),
    kinds={
        "traceloop.span.kind": {"tool": "tool", "agent": "agent", "workflow": "chain", "task": "chain"},
        "llm.request.type": {"chat": "model", "completion": "model", "embedding": "other", "rerank": "other"},
    },
    fields={
        "conversation": tuple(_PROPERTY + key for key in ("conversation_id", "thread_id", "session_id", "chat_id")),
        "user": (_PROPERTY + "user_id",),
        "metadata": (_PROPERTY + "*",),
        "tool": ("traceloop.entity.name",),
        "input": ("traceloop.entity.input",),
        "output": ("traceloop.entity.output",),
        "tools": ("llm.request.functions.*",),
    },
    remedies={
        "content_off": "Set TRACELOOP_TRACE_CONTENT=true.",
        "history_missing": 'Call Traceloop.set_association_properties({"conversation_id": id}) in each turn.',
    },
)
