"""Logfire's own spans for model clients and for the OpenAI Agents SDK."""

from typing import TYPE_CHECKING

from playhead.dialects.dialect import Dialect, Kind
from playhead.dialects.events import message_attributes
from playhead.dialects.values import structure
from playhead.protocols.content import as_object, objects, present
from playhead.session.jsontext import Json
from playhead.session.span import Span

if TYPE_CHECKING:
    from playhead.dialects.node import Node

_TEMPLATES: dict[str, Kind] = {
    "Function: ": "tool",
    "Agent run: ": "agent",
    "Responses API with ": "model",
    "Chat completion with ": "model",
    "Chat Completion with ": "model",
    "Message with ": "model",
}


def _classify(span: Span) -> Kind | None:
    if span.attributes.get("logfire.span_type") == "pending_span":  # announces a span that has not ended
        return "other"
    template = str(span.attributes.get("logfire.msg_template", span.name))
    return next((kind for start, kind in _TEMPLATES.items() if template.startswith(start)), None)


def _translate(node: "Node") -> dict[str, Json]:
    given = node.attributes
    if node.kind == "model":
        events = objects(structure(given.get("events")))
        from_events = message_attributes([(str(event.get("event.name")), event) for event in events])
        request = given.get("request_data") if "messages" in str(given.get("request_data"))[:4096] else None
        request = given.get("raw_input") or request or given.get("input")
        response = given.get("response") or given.get("response_data") or given.get("output")
        found = present(**{"input.value": request, "output.value": response})
        found |= present(**{"llm.invocation_parameters": given.get("model_settings")})
        found = found if request and response else from_events | found
    elif node.kind == "tool":
        failure = as_object(structure(given.get("error")))
        found = present(**{
            "tool.name": given.get("name"),
            "input.value": given.get("input"),
            "output.value": given.get("output"),
            "error.message": as_object(failure.get("data")).get("error") or failure.get("message"),
            "playhead.tool.server": as_object(structure(given.get("mcp_data"))).get("server"),
        })  # fmt: skip
    else:
        found = present(**{"agent.name": given.get("name")}) if node.kind == "agent" else {}
    return {name: value for name, value in found.items() if name not in given}


DIALECT = Dialect(
    name="Logfire",
    rank=47,
    prefixes=("logfire.",),
    fields={
        "conversation": ("group_id",),
        "tags": ("logfire.tags",),
        "cut": ("logfire.truncated",),
        "cost": ("operation.cost",),
    },
    classify=_classify,
    translate=_translate,
    scopes=("logfire.openai_agents",),
    remedies={
        "content_off": "Leave RunConfig.trace_include_sensitive_data on, and unset "
        "OPENAI_AGENTS_TRACE_INCLUDE_SENSITIVE_DATA.",
        "scrubbed": "Pass scrubbing=False to logfire.configure(), or a ScrubbingOptions callback that keeps these "
        "values.",
    },
)
