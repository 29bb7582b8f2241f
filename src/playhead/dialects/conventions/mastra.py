"""Mastra, whose model span has no reply and a history of placeholders. The spans around it have the real ones."""

from typing import TYPE_CHECKING

from playhead.dialects.dialect import Dialect
from playhead.dialects.values import placeholder_in
from playhead.session.jsontext import Json

if TYPE_CHECKING:
    from playhead.dialects.node import Node


def _translate(node: "Node") -> dict[str, Json]:
    step = node.parent
    if node.kind != "model" or step is None or step.attributes.get("mastra.span.type") != "model_step":
        return _without_placeholders(node)
    found = {
        "gen_ai.output.messages": node.attributes.get(
            "gen_ai.output.messages", step.attributes.get("mastra.model_step.output")
        )
    }
    before = (child for child in reversed(step.children) if child.span.start_ns <= node.span.start_ns)
    seen = (str(child.attributes.get("mastra.processor_run.input")) for child in before)
    prompt = next((text for text in seen if text.startswith('{"prompt":') and not placeholder_in(text)), None)
    return found | ({"gen_ai.input.messages": prompt} if prompt else _without_placeholders(node))


def _without_placeholders(node: "Node") -> dict[str, Json]:
    return (
        {"gen_ai.input.messages": None} if "[tool-result: " in str(node.attributes.get("gen_ai.input.messages")) else {}
    )


DIALECT = Dialect(
    name="Mastra",
    rank=41,
    prefixes=("mastra.",),
    fields={
        "conversation": ("mastra.metadata.threadId",),
        "user": ("mastra.metadata.resourceId",),
        "tags": ("mastra.tags",),
        "input": ("mastra.agent_run.input", "mastra.workflow_run.input"),
        "output": ("mastra.agent_run.output", "mastra.workflow_run.output"),
    },
    translate=_translate,
    remedies={
        "content_off": "Turn off hideInput and hideOutput in Mastra's tracingOptions.",
        "scrubbed": "Narrow the sensitiveFields of Mastra's SensitiveDataFilter.",
        "truncated": "Raise the limits in the serializationOptions of Mastra's observability config.",
        "history_missing": "Give each turn the same memory thread.",
    },
)
