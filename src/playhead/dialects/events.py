"""GenAI content that travels in span events or log records, as the attributes that could have held it."""

from playhead.dialects.dialect import Kind
from playhead.dialects.values import structure
from playhead.protocols.content import as_object, objects
from playhead.session.jsontext import Json
from playhead.session.span import Event, Span

_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "developer", "user", "assistant", "tool")}
_CHOICE = "gen_ai.choice"
_WITH_ATTRIBUTES = ("gen_ai.client.inference.operation.details", "gen_ai.content.prompt", "gen_ai.content.completion")
_BLOCK_KEYS = {"text", "toolUse", "toolResult", "reasoningContent", "image", "document", "json", "cachePoint"}


def read_events(span: Span, kind: Kind) -> dict[str, Json]:
    found: dict[str, Json] = {}
    named: list[tuple[str, dict[str, Json]]] = []
    for event in span.events:
        if event.name in _WITH_ATTRIBUTES:
            found |= as_object(event.body) | event.attributes
        elif event.name in _ROLES or event.name == _CHOICE:
            named.append((event.name, _body(event)))
    found |= tool_attributes(named) if kind == "tool" else message_attributes(named)
    return {name: value for name, value in found.items() if name not in span.attributes}


def message_attributes(events: list[tuple[str, dict[str, Json]]]) -> dict[str, Json]:
    inputs = [_message(_ROLES[name], body) for name, body in events if name in _ROLES]
    outputs = [_choice(body) for name, body in events if name == _CHOICE and not body.get("index")]
    # With content off the events still come, empty.
    if not any(message.get("content") for message in inputs + outputs):
        return {}
    return {
        name: found for name, found in (("gen_ai.input.messages", inputs), ("gen_ai.output.messages", outputs)) if found
    }


def tool_attributes(events: list[tuple[str, dict[str, Json]]]) -> dict[str, Json]:
    found = {}
    for name, body in events:
        if name == _CHOICE and "message" in body:
            found["gen_ai.tool.call.result"] = body["message"]
        elif "content" in body:
            found["gen_ai.tool.call.arguments"] = body["content"]
    return found


def _body(event: Event) -> dict[str, Json]:
    body = event.body if event.body is not None else event.attributes.get("gen_ai.event.content")
    return as_object(structure(body)) or ({"content": body} if isinstance(body, str) else event.attributes)


def _message(role: str, body: dict[str, Json]) -> dict[str, Json]:
    message = {"role": role, "content": _content(body.get("content")), "tool_call_id": body.get("id")}
    return message | {key: structure(body[key]) for key in ("tool_calls", "tool_call_id") if key in body}


def _choice(body: dict[str, Json]) -> dict[str, Json]:
    message = structure(body.get("message"))
    if not isinstance(message, dict) or not message.keys() & {"role", "content", "tool_calls"}:
        message = {"content": body.get("message")}
    calls = {"tool_calls": body["tool_calls"]} if "tool_calls" in body else {}
    return _message("assistant", calls | message)


def _content(content: Json) -> Json:
    """An event's attributes can't nest, so a list of blocks is there as JSON text."""
    if isinstance(content, str) and content.startswith("[{"):
        blocks = objects(structure(content))
        if blocks and all(block.keys() <= _BLOCK_KEYS for block in blocks):
            return blocks
    return content
