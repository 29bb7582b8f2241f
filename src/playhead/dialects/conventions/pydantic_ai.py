"""What PydanticAI adds to the GenAI conventions, and what it wrote before it followed them."""

from typing import TYPE_CHECKING

from playhead.dialects.dialect import Dialect, Kind
from playhead.dialects.values import structure
from playhead.protocols.content import as_object, objects
from playhead.session.jsontext import Json
from playhead.session.span import Span

if TYPE_CHECKING:
    from playhead.dialects.node import Node


def _classify(span: Span) -> Kind | None:
    return "agent" if span.attributes.keys() & {"pydantic_ai.all_messages", "all_messages_events"} else None


def _translate(node: "Node") -> dict[str, Json]:
    given = node.attributes.get("model_request_parameters")
    if given is None or (
        isinstance(given, str) and '"output_tools":[]' in given and "gen_ai.tool.definitions" in node.attributes
    ):
        return {}
    parameters = as_object(structure(given))
    outputs = objects(parameters.get("output_tools"))
    tools = node.attributes.get("gen_ai.tool.definitions", objects(parameters.get("function_tools")) + outputs)
    return {
        "pydantic_ai.output_tools": [tool.get("name") for tool in outputs],
        "gen_ai.tool.definitions": tools if parameters else node.attributes.get("gen_ai.tool.definitions"),
    }


DIALECT = Dialect(
    name="PydanticAI",
    rank=35,
    prefixes=("pydantic_ai.", "model_request_parameters", "all_messages_events"),
    scopes=("pydantic-ai",),
    fields={
        "input": ("tool_arguments",),
        "output": ("tool_response", "final_result"),
        "output_tools": ("pydantic_ai.output_tools",),
        "input_tokens": ("gen_ai.aggregated_usage.input_tokens",),
        "output_tokens": ("gen_ai.aggregated_usage.output_tokens",),
    },
    classify=_classify,
    translate=_translate,
    remedies={
        "content_off": "Set include_content=True in PydanticAI's InstrumentationSettings.",
        "history_missing": "Pass the same conversation_id to each run of the agent.",
    },
)
