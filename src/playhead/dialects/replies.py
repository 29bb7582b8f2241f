"""A model's reply, in whatever a span recorded as its output."""

from playhead import protocols
from playhead.dialects.messages import langchain_fields, read_flat_item, read_history, read_item
from playhead.dialects.parts import read_call
from playhead.dialects.spread import Spread
from playhead.dialects.values import number
from playhead.protocols import Reply
from playhead.protocols.content import Body, as_list, as_object, objects, string
from playhead.session.jsontext import Json
from playhead.session.messages import Message, Usage

_FINISH = {
    **dict.fromkeys(("tool_call", "tool-calls", "tool_use", "function_call"), "tool_calls"),
    **dict.fromkeys(("end_turn", "stop_sequence", "completed"), "stop"),
    **dict.fromkeys(("max_tokens", "max_output_tokens"), "length"),
    "content-filter": "content_filter",
}
_BLOCKS = ("text", "tool_use", "thinking")


def read_reply(value: Json) -> Reply | None:
    """None unless `value`, already decoded, holds a message."""
    if isinstance(value, Spread):
        entries = [{"role": "assistant"} | entry for entry in value.entries().values()]
        return _joined([message for entry in entries for message in read_flat_item(entry) or ()])
    if isinstance(value, list):
        return _read_list(value)
    if not isinstance(value, dict):
        return None
    if reply := protocols.read_reply(value):
        return reply
    if "generations" in value:
        return _read_generations(value)
    if fields := langchain_fields(value):
        return _read_langchain(fields)
    if "toolCalls" in value or ("text" in value and "role" not in value):
        calls = [read_call(call) for call in objects(value.get("toolCalls"))]
        return Reply(Message("assistant", string(value.get("text")) or "", calls))
    if "role" not in value:
        for key in ("message", "output", "content", "messages"):
            if isinstance(value.get(key), dict | list) and (reply := read_reply(value[key])):
                reply.usage = read_usage(value.get("usage") or value.get("usage_metadata"))
                return reply
    return (
        _joined(read_item({"role": "assistant"} | value))
        if value.keys() & {"content", "tool_calls", "parts", "blocks"}
        else None
    )


def _read_list(items: list[Json]) -> Reply | None:
    first = as_object(items[0]) if items else {}
    if "message" in first and ("index" in first or "finish_reason" in first):
        return protocols.read_reply({"choices": items})
    if "role" not in first and first.get("type") in _BLOCKS:
        return _joined(read_item({"role": "assistant", "content": items}))
    if "parts" in first and "finish_reason" in first:  # each message is a choice of its own
        items = items[:1] if first.get("finish_reason") == "stop" and len(items) > 1 and _only_text(items) else items
    return _joined(read_history(items)) or (read_reply(items[0]) if len(items) == 1 else None)


def _only_text(items: list[Json]) -> bool:
    return all(part.get("type") == "text" for item in objects(items) for part in objects(item.get("parts")))


def _joined(messages: list[Message] | None) -> Reply | None:
    """Some producers record each piece of a reply as a message, and some the whole history with the reply last."""
    if not messages:
        return None
    if len(messages) == 1 and messages[0].role == "assistant":
        return Reply(messages[0])
    start = max((index + 1 for index, message in enumerate(messages[:-1]) if message.role == "user"), default=0)
    pieces = [message for message in messages[start:] if message.role == "assistant"] or messages[-1:]
    return Reply(
        Message(
            "assistant",
            "".join(piece.text for piece in pieces),
            [call for piece in pieces for call in piece.calls],
            attachments=[part for piece in pieces for part in piece.attachments],
        )
    )


def _read_generations(result: Body) -> Reply | None:
    batch = next(iter(as_list(result["generations"])), None)
    generation = next(iter(objects(batch)), {})
    reply = read_reply(generation.get("message")) or read_reply(
        {"text": generation["text"]} if "text" in generation else None
    )
    if reply:
        output = as_object(result.get("llm_output"))
        reply.id = reply.id or string(output.get("id"))
        if reply.usage.input_tokens is None:
            reply.usage = read_usage(output.get("token_usage") or output.get("usage"))
    return reply


def _read_langchain(fields: Body) -> Reply | None:
    reply = _joined(read_item(fields | {"additional_kwargs": fields.get("additional_kwargs")}))
    if reply:
        metadata = as_object(fields.get("response_metadata"))
        reply.usage = read_usage(fields.get("usage_metadata") or fields.get("usage"))
        reply.model = string(metadata.get("model_name") or metadata.get("model") or fields.get("model"))
        reply.id = string(metadata.get("id"))
        reply.finish_reason = string(metadata.get("finish_reason") or metadata.get("stop_reason"))
    return reply


def read_usage(value: Json) -> Usage:
    usage = as_object(value)
    for key in ("prompt_tokens_details", "input_tokens_details", "input_token_details"):
        usage = as_object(usage.get(key)) | usage

    def tokens(*names: str) -> int | None:
        return next((int(found) for name in names if (found := number(usage.get(name))) is not None), None)

    # Anthropic and Langfuse count cached tokens apart from the input.
    read_apart, written_apart = (
        tokens("cache_read_input_tokens", "input_cached_tokens", "input_cache_read"),
        tokens("cache_creation_input_tokens"),
    )
    total = tokens("prompt_tokens", "promptTokens", "inputTokens", "prompt_token_count")
    if total is None and (fresh := tokens("input_tokens", "input")) is not None:
        total = fresh + (read_apart or 0) + (written_apart or 0)
    return Usage(
        total,
        tokens(
            "output_tokens", "completion_tokens", "output", "completionTokens", "outputTokens", "candidates_token_count"
        ),
        read_apart or tokens("cached_tokens", "cache_read", "cached_input_tokens"),
        written_apart or tokens("cache_write_tokens", "cache_creation"),
    )


def finish_reason(value: Json) -> str | None:
    """By OpenAI chat names."""
    text = str(value[0] if isinstance(value, list) and value else value or "").strip('[]"').lower()
    return _FINISH.get(text, text) or None
