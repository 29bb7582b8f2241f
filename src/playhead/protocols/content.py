"""What the providers' messages have in common. Readers here take whatever a span held, so they assume no shape."""

from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

from msgspec.structs import replace

from playhead.session.jsontext import Json, as_text, parse_or_text
from playhead.session.messages import Message, ModelRequest, ToolDefinition

Body: TypeAlias = dict[str, Any]
Role: TypeAlias = Literal["system", "user", "assistant", "tool"]

PART_BREAK = "\n"  # between the text parts of a message, and between system messages
_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "assistant": "assistant",
    "model": "assistant",
    "ai": "assistant",
    "tool": "tool",
    "function": "tool",
}
_TEXT_TYPES = (None, "text", "input_text", "output_text", "refusal")


def as_object(value: Json) -> Body:
    return value if isinstance(value, dict) else {}


def as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [] if value is None else [value]


def objects(value: Json) -> list[Body]:
    return [item for item in as_list(value) if isinstance(item, dict)]


def string(value: Json) -> str | None:
    return value if isinstance(value, str) else None


def count(value: Json) -> int | None:
    return int(value) if isinstance(value, int | float) else None


def present(**fields: Json) -> Body:
    return {name: value for name, value in fields.items() if value is not None}


def role_of(item: Body) -> Role:
    return _ROLES.get(str(item.get("role")).lower(), "user")


def read_content(role: Role, content: Json) -> Message:
    """A model's text parts are pieces of one text, while anyone else's are separate passages."""
    if isinstance(content, str):
        return Message(role, content)
    texts, attachments = [], []
    for part in as_list(content):
        text = _text_of(part)
        if text is None:
            attachments.append(part)
        else:
            texts.append(text)
    return Message(role, ("" if role == "assistant" else PART_BREAK).join(texts), attachments=attachments)


def _text_of(part: Json) -> str | None:
    if not isinstance(part, dict):
        return as_text(part)
    if part.get("type") not in _TEXT_TYPES or part.get("thought"):
        return None
    return string(part.get("text", part.get("refusal")))


def read_result(content: Json, call_id: Json, *, is_error: bool = False) -> Message:
    """Some spans hold the tool's value where the wire held its JSON text."""
    message = read_content("tool", content)
    is_parts = isinstance(content, list) and all(_is_part(part) for part in content)
    if content is not None and not isinstance(content, str) and not (content and is_parts):
        message = Message("tool", as_text(content))
    message.call_id, message.is_error = string(call_id), is_error
    return message


def _is_part(part: Json) -> bool:
    kind = str(as_object(part).get("type"))
    return kind.removeprefix("input_") in {"text", "output_text", "image", "image_url", "file", "document"}


def read_arguments(arguments: Json) -> Json:
    if arguments is None or arguments == "":
        return {}
    return parse_or_text(arguments) if isinstance(arguments, str) else arguments


def read_function(function: Body) -> ToolDefinition:
    """A client-side tool, under any provider's name for its schema."""
    names = ("parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema", "format")
    schema = next((function[name] for name in names if function.get(name) is not None), None)
    parameters = None if schema is None else read_arguments(schema)
    return ToolDefinition(str(function.get("name", "")), string(function.get("description")), parameters)


def hosted_tool(name: str, settings: Json) -> ToolDefinition:
    return ToolDefinition(name, parameters=settings, hosted=True)


def regroup(messages: Iterable[Message]) -> list[Message]:
    """Join the pieces of one reply (reasoning, text, parallel calls) that were sent as messages of their own."""
    joined: list[Message] = []
    for message in messages:
        last = joined[-1] if joined else None
        if last and last.role == message.role == "assistant" and (message.calls or last.calls or not last.text):
            joined[-1] = replace(
                last,
                text=last.text + message.text,
                calls=last.calls + message.calls,
                attachments=last.attachments + message.attachments,
            )
        else:
            joined.append(message)
    return joined


def conversation(messages: Iterable[Message], instructions: str | None = None) -> ModelRequest:
    """A request holding these messages, with the instructions and the leading system messages as its `system`."""
    joined = regroup(messages)
    first = next((index for index, message in enumerate(joined) if message.role != "system"), len(joined))
    passages = [instructions, *(message.text for message in joined[:first])]
    return ModelRequest(system=PART_BREAK.join(filter(None, passages)), messages=joined[first:])
