"""Messages made of parts: GenAI's, the AI SDK's, Bedrock's, PydanticAI's and LlamaIndex's."""

from playhead.protocols import PART_BREAK, read_arguments
from playhead.protocols.content import Body, as_object, objects, read_result, role_of, string
from playhead.session.jsontext import Json, as_text
from playhead.session.messages import Message, ToolRequest

# Stands for a text or for arguments that a part names but does not hold. Assembly lets none of it out.
UNRECORDED = "\0unrecorded"

_CALLS = {"tool_call", "tool-call"}
_RESULTS = {"tool_call_response", "tool-result", "tool-return", "retry-prompt"}
_TEXTS = {"text", "user-prompt", "system-prompt", "refusal"}
_OWN_KEYS = {"toolUse", "toolResult", "block_type"}


def is_framework_part(part: Json) -> bool:
    """Whether a part of `content` is in a spelling that no provider's protocol has."""
    if not isinstance(part, dict):
        return False
    return part.get("type") in ("tool-call", "tool-result") or not _OWN_KEYS.isdisjoint(part)


def read_parts(item: Body, parts: list[Json]) -> list[Message]:
    role = role_of(item)
    texts: list[str] = []
    calls: list[ToolRequest] = []
    attachments: list[Json] = []
    messages: list[Message] = []
    for part in parts:
        if not isinstance(part, dict):
            texts.append(as_text(part))
            continue
        kind = str(part.get("type") or part.get("part_kind") or part.get("block_type") or "")
        if kind == "system-prompt":
            messages.append(Message("system", as_text(part.get("content"))))
        elif kind in _TEXTS or (not kind and "text" in part):
            texts.append(as_text(part.get("content", part.get("text", UNRECORDED))))
        elif part.get("builtin") or part.get("providerExecuted"):  # the provider ran it, inside the model call
            attachments.append(part)
        elif kind in _CALLS or "toolUse" in part:
            calls.append(read_call(as_object(part.get("toolUse")) or part))
        elif kind in _RESULTS or "toolResult" in part:
            messages.append(_read_result(as_object(part.get("toolResult")) or part))
        elif "cachePoint" not in part:
            attachments.append(part)
    if messages and not (texts or calls or attachments):
        return messages
    text = ("" if role == "assistant" else PART_BREAK).join(texts)
    own = Message(role, UNRECORDED if UNRECORDED in texts else text, calls, attachments=attachments)
    if role == "tool":
        own.call_id = string(item.get("tool_call_id"))
    return [own, *messages] if role == "assistant" else [*messages, own]


def read_call(part: Body) -> ToolRequest:
    arguments = _first(part, "arguments", "args", "input", "tool_kwargs", default=UNRECORDED)
    return ToolRequest(
        str(_first(part, "name", "toolName", "tool_name", default="")), read_arguments(arguments), _call_id(part)
    )


def _read_result(part: Body) -> Message:
    value = _first(part, "response", "result", "output", "content", default=UNRECORDED)
    failed = part.get("status") == "error" or bool(part.get("is_error") or part.get("isError"))
    if "toolName" in part and isinstance(value, dict) and value.keys() >= {"type", "value"}:
        value, failed = value["value"], str(value["type"]).startswith("error")
    return read_result("null" if value is None else unblock(value), _call_id(part), is_error=failed)


def unblock(value: Json) -> Json:
    """The text or the value in Bedrock's untyped content blocks."""
    if not isinstance(value, list) or not value or len(blocks := objects(value)) < len(value):
        return value
    if not all(len(block) == 1 and ("text" in block or "json" in block) for block in blocks):
        return value
    return PART_BREAK.join(as_text(block.get("text", block.get("json"))) for block in blocks)


def _call_id(part: Body) -> str | None:
    return string(part.get("id") or _first(part, "toolCallId", "toolUseId", "tool_call_id")) or None


def _first(part: Body, *keys: str, default: Json = None) -> Json:
    for key in keys:
        if key in part:
            return part[key]
    return default
