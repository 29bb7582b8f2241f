"""Readers for payloads that don't say which provider's shape they have, as in spans. None of them raises."""

from playhead.protocols.anthropic import BLOCK_TYPES, Anthropic
from playhead.protocols.base import Protocol, Reply
from playhead.protocols.chat import Chat
from playhead.protocols.content import Body, as_list, as_object, objects, regroup
from playhead.protocols.gemini import Gemini
from playhead.protocols.responses import Responses
from playhead.session.jsontext import Json, parse_or_text
from playhead.session.messages import Message, ModelRequest, ToolDefinition

CHAT, RESPONSES, ANTHROPIC, GEMINI = Chat(), Responses(), Anthropic(), Gemini()


def read_request(body: Json) -> ModelRequest | None:
    """None unless `body` is a request. It is taken as whole: what it lacks reads as empty, not as unrecorded."""
    body = as_object(body)
    if "contents" in body:
        return GEMINI.read_request(body)
    if "messages" in body:
        is_anthropic = (
            "system" in body
            or any("function" not in tool for tool in objects(body.get("tools")))
            or any(_has_blocks(item) for item in objects(body["messages"]))
        )
        return (ANTHROPIC if is_anthropic else CHAT).read_request(body)
    return RESPONSES.read_request(body) if "input" in body and "model" in body else None


def read_reply(body: Json) -> Reply | None:
    """None unless `body` is a response."""
    body = as_object(body)
    if objects(body.get("choices")):
        return CHAT.read_reply(body)
    if "candidates" in body:
        return GEMINI.read_reply(body)
    if isinstance(body.get("output"), list) and (body.get("object") == "response" or "model" in body):
        return RESPONSES.read_reply(body)
    return ANTHROPIC.read_reply(body) if "stop_reason" in body and "content" in body else None


def read_message(item: Json) -> list[Message]:
    """One entry of a history, which may hold several tool results. Bare text is the user's."""
    if isinstance(item, str):
        return [Message("user", item)]
    return _protocol_of(item).read_item(item) if isinstance(item, dict) else []


def read_messages(items: Json) -> list[Message]:
    """A history, system messages included, with the pieces of each reply joined."""
    return regroup(message for item in as_list(items) for message in read_message(item))


def read_tools(tools: Json) -> list[ToolDefinition]:
    """One tool definition or a list of them, each an object or its JSON text."""
    decoded = objects([parse_or_text(tool) if isinstance(tool, str) else tool for tool in as_list(tools)])
    return [definition for tool in decoded for definition in _protocol_of_tool(tool).read_tool(tool)]


def _protocol_of(item: Body) -> Protocol:
    if "parts" in item:
        return GEMINI
    if "role" not in item and "type" in item:
        return RESPONSES
    return ANTHROPIC if _has_blocks(item) and not item.get("tool_calls") else CHAT


def _has_blocks(item: Body) -> bool:
    return any(block.get("type") in BLOCK_TYPES for block in objects(item.get("content")))


def _protocol_of_tool(tool: Body) -> Protocol:
    if isinstance(tool.get("function") or tool.get("custom"), dict):
        return CHAT
    if tool.get("type") in ("function", "namespace") or ("type" in tool and "name" not in tool):
        return RESPONSES
    return ANTHROPIC if "name" in tool else GEMINI
