"""The Langfuse SDK."""

from typing import TYPE_CHECKING

from playhead.dialects.dialect import Dialect
from playhead.session.jsontext import Json

if TYPE_CHECKING:
    from playhead.dialects.node import Node


def _translate(node: "Node") -> dict[str, Json]:
    if node.attributes.get("langfuse.observation.level") != "ERROR":
        return {}
    return {"error.message": node.attributes.get("langfuse.observation.status_message") or "failed"}


DIALECT = Dialect(
    name="Langfuse",
    rank=41,
    prefixes=("langfuse.",),
    kinds={
        "langfuse.observation.type": {
            "generation": "model",
            "tool": "tool",
            "agent": "agent",
            "retriever": "retriever",
            "chain": "chain",
            "span": "chain",
            **dict.fromkeys(("embedding", "evaluator", "guardrail", "event"), "other"),
        }
    },
    fields={
        "conversation": ("langfuse.session.id",),
        "user": ("langfuse.user.id",),
        "tags": ("langfuse.trace.tags", "langfuse.tags"),
        "metadata": ("langfuse.trace.metadata.*",),
        "input": ("langfuse.observation.input",),
        "output": ("langfuse.observation.output",),
        "served_model": ("langfuse.observation.model.name",),
        "default_params": ("langfuse.observation.model.parameters",),
        "usage": ("langfuse.observation.usage_details",),
    },
    translate=_translate,
    remedies={
        "content_off": "Unset LANGFUSE_OBSERVE_DECORATOR_IO_CAPTURE_ENABLED, and leave capture_input and "
        "capture_output on in @observe.",
        "scrubbed": "Narrow the mask function given to the Langfuse client.",
        "history_missing": "Run each turn inside propagate_attributes(session_id=id).",
    },
)
