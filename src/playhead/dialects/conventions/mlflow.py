"""MLflow Tracing, exported over OTLP. Every value is JSON in a string."""

from typing import TYPE_CHECKING

from playhead.dialects.dialect import Dialect
from playhead.dialects.values import decode
from playhead.session.jsontext import Json

if TYPE_CHECKING:
    from playhead.dialects.node import Node

_NAMES = ("mlflow.llm.model", "mlflow.llm.provider", "tool_call_id")


def _translate(node: "Node") -> dict[str, Json]:
    return {name: decode(node.attributes[name]) for name in _NAMES if name in node.attributes}


DIALECT = Dialect(
    name="MLflow",
    rank=46,
    prefixes=("mlflow.",),
    kinds={
        "mlflow.spanType": {
            "chat_model": "model",
            "llm": "model",
            "tool": "tool",
            "agent": "agent",
            "retriever": "retriever",
            **dict.fromkeys(("chain", "workflow", "task", "unknown"), "chain"),
        }
    },
    fields={
        "conversation": ("mlflow.trace.session",),
        "user": ("mlflow.trace.user",),
        "input": ("mlflow.spanInputs",),
        "output": ("mlflow.spanOutputs",),
        "tools": ("mlflow.chat.tools",),
        "params": ("invocation_params",),
        "served_model": ("mlflow.llm.model",),
        "provider": ("mlflow.llm.provider",),
        "usage": ("mlflow.chat.tokenUsage",),
        "call_id": ("tool_call_id",),
    },
    translate=_translate,
    remedies={"history_missing": "Call mlflow.update_current_trace(session_id=id) in each turn."},
)
