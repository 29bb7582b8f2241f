"""Frameworks' own spellings of a message. The providers' are read by `protocols`."""

from playhead import protocols
from playhead.dialects.parts import UNRECORDED, is_framework_part, read_parts
from playhead.dialects.spread import nest
from playhead.dialects.values import structure
from playhead.protocols.content import Body, as_object, objects, present
from playhead.session.jsontext import Json
from playhead.session.messages import Message

_LANGCHAIN_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool", "function": "tool"}
_RESPONSES_ITEMS = ("_call", "_output", "reasoning", "item_reference", "_list_tools", "_request", "_response")


def read_history(items: Json) -> list[Message] | None:
    """None unless every item is a message."""
    if isinstance(items, list) and len(items) == 1 and isinstance(items[0], list):  # LangChain's batch of one
        items = items[0]
    if not isinstance(items, list):
        return None
    history: list[Message] = []
    for item in items:
        messages = read_item(item)
        if messages is None:
            return None
        history += messages
    return history


def read_item(item: Json) -> list[Message] | None:
    """None unless `item` is a message. One may hold several tool results."""
    if not isinstance(item, dict):
        return _read_pair(item)
    if "role" in item:
        return _read_with_role(item)
    if fields := langchain_fields(item):
        return _read_langchain(fields)
    if "parts" in item:  # PydanticAI's own, or Gemini's with the role left out
        return _read_with_role(item | {"role": "assistant" if item.get("kind") == "response" else "user"})
    if "message.role" in item or "message" in item:
        return _read_openinference(as_object(nest(item)).get("message"))
    return protocols.read_message(item) if str(item.get("type")).endswith(_RESPONSES_ITEMS) else None


def _read_with_role(item: Body) -> list[Message] | None:
    parts = item.get("parts")
    if parts is not None:
        if not isinstance(parts, list):
            return None
        is_gemini = parts and isinstance(parts[0], dict) and not parts[0].keys() & {"type", "part_kind"}
        return protocols.read_message(item) if is_gemini else read_parts(item, parts)
    content = item.get("content", item.get("blocks"))
    if content is None and "tool_calls" not in item and not item.keys() & {"content", "function_call", "refusal"}:
        return read_parts(item, [{"type": "text"}]) if item.keys() <= {"role", "name", "tool_call_id"} else None
    if "additional_kwargs" in item:
        return _read_langchain(item | {"content": content})
    if isinstance(content, list) and any(map(is_framework_part, content)):
        return read_parts(item, content)
    if isinstance(content, str) and not item.get("tool_calls") and item["role"] != "tool" and "tool_call_id" in item:
        item = item | {"role": "tool"} if item["tool_call_id"] else item
    messages = protocols.CHAT.read_item(item) if not isinstance(content, list) else protocols.read_message(item)
    if content is None and messages[0].role == "tool":
        messages[0].text = UNRECORDED
    return messages


def _read_pair(item: Json) -> list[Message] | None:
    """LangChain takes ("user", "text") for a message."""
    if isinstance(item, list) and len(item) == 2 and item[0] in ("user", "human", "assistant", "ai", "system"):
        return protocols.read_message({"role": item[0], "content": item[1]})
    return None


def langchain_fields(item: Json) -> Body | None:
    """The fields of a LangChain message, with its `role`, from any of its three envelopes."""
    if not isinstance(item, dict):
        return None
    kind, fields = item.get("type"), item
    if kind == "constructor" and isinstance(item.get("id"), list) and item["id"]:
        kind, fields = item["id"][-1], as_object(item.get("kwargs"))
    elif isinstance(item.get("data"), dict):
        fields = item["data"]
    role = _LANGCHAIN_ROLES.get(str(kind).lower().removesuffix("chunk").removesuffix("message"), fields.get("role"))
    return fields | {"role": role} if role and kind and "content" in fields else None


def _read_langchain(fields: Body) -> list[Message]:
    extra = as_object(fields.get("additional_kwargs"))
    call_id = fields.get("tool_call_id") or extra.get("tool_call_id")
    calls = objects(fields.get("tool_calls")) + objects(fields.get("invalid_tool_calls"))
    calls = calls or objects(extra.get("tool_calls")) or objects(extra.get("function_call"))
    item = present(role=fields["role"], content=fields["content"], tool_call_id=call_id)
    content = fields["content"]
    is_own = isinstance(content, list) and fields["role"] != "tool" and any(map(is_framework_part, content))
    messages = read_parts(item, content) if is_own else protocols.read_message(item)
    if calls:  # the same calls may be among the content's blocks
        messages[-1].calls = protocols.CHAT.read_item({"role": "assistant", "tool_calls": calls})[0].calls
        kept = [part for part in messages[-1].attachments if as_object(part).get("type") != "function_call"]
        messages[-1].attachments = kept
    messages[-1].is_error = fields.get("status") == "error"
    return messages


def _read_openinference(message: Json) -> list[Message] | None:
    if not isinstance(message, dict):
        return None
    parts = [as_object(part.get("message_content")) for part in objects(message.get("contents"))]
    parts = [part for part in parts if part.get("type") != "tool_use"]
    calls = [call.get("tool_call", call) for call in objects(message.get("tool_calls"))]
    if "function_call_name" in message:
        calls = [{"name": message["function_call_name"], "arguments": message.get("function_call_arguments_json")}]
    role = "tool" if message.get("tool_call_id") and not calls else message.get("role")
    item = {"role": role, "content": message.get("content", parts or None), "tool_call_id": message.get("tool_call_id")}
    if item["content"] is None and role == "tool":  # an empty text gets no attribute
        item["content"] = ""
    return _read_with_role(item | {"tool_calls": calls})


def read_flat_item(entry: Body) -> list[Message] | None:
    """One entry of `llm.input_messages.N.*` or `gen_ai.prompt.N.*`."""
    item = as_object(nest(entry))
    if "message" in item:
        return _read_openinference(item["message"])
    content = item.get("content", item.get("user"))
    if isinstance(content, str) and content.startswith('[{"') and item.get("role") != "tool":
        blocks = objects(structure(content))
        content = blocks if blocks and all("type" in block or is_framework_part(block) for block in blocks) else content
    return _read_with_role(
        {"role": "user", "tool_calls": []} | item | {"content": None if content == "null" else content}
    )
