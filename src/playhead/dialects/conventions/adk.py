"""Google's Agent Development Kit."""

from typing import TYPE_CHECKING

from playhead.dialects.dialect import Dialect, Kind
from playhead.session.jsontext import Json
from playhead.session.span import Span

if TYPE_CHECKING:
    from playhead.dialects.node import Node

_ADK = "gcp.vertex.agent."
_CONTENT = tuple(_ADK + name for name in ("llm_request", "llm_response", "tool_call_args", "tool_response"))


def _classify(span: Span) -> Kind | None:
    # Parallel calls get one more span, for the event that merges their results.
    if span.attributes.get("gen_ai.tool.name") == "(merged tools)":
        return "other"
    return "model" if span.name == "call_llm" else None


def _translate(node: "Node") -> dict[str, Json]:
    """With content off, and on spans of the other kind, these hold an empty object."""
    given = node.attributes
    is_off = given.get(_ADK + "tool_response") == "{}"
    empty = [name for name in _CONTENT if given.get(name) == "{}" and (is_off or not name.endswith("args"))]
    return dict.fromkeys(empty)


DIALECT = Dialect(
    name="Google ADK",
    rank=35,
    prefixes=(_ADK,),
    scopes=("gcp.vertex.agent",),
    hides_defaults=True,
    fields={
        "conversation": (_ADK + "session_id",),
        "input": (_ADK + "tool_call_args", _ADK + "llm_request"),
        "output": (_ADK + "tool_response", _ADK + "llm_response"),
    },
    classify=_classify,
    translate=_translate,
    remedies={
        "content_off": "Set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY, and unset "
        "ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS."
    },
)
