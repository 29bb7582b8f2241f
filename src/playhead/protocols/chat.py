"""OpenAI chat completions, which Azure and most other providers speak too."""

import time
from collections.abc import Iterator
from typing import Literal

from playhead.protocols.base import Protocol, Reply, new_id
from playhead.protocols.content import (
    Body,
    as_object,
    count,
    hosted_tool,
    objects,
    present,
    read_arguments,
    read_content,
    read_function,
    read_result,
    role_of,
    string,
)
from playhead.protocols.params import put
from playhead.session.jsontext import Json, as_text
from playhead.session.messages import Message, ModelRequest, ToolDefinition, ToolRequest, Usage

_PART_TYPES = ("image_url", "input_audio", "file")
_SENT_ONCE = ("role", "id", "type", "name", "finish_reason")  # some providers repeat these in every chunk


class Chat(Protocol):
    history_key = "messages"
    reply_key = "choices"
    names_events = False
    last_frame = b"data: [DONE]\n\n"

    def read_item(self, item: Body) -> list[Message]:
        role = role_of(item)
        if role == "tool":
            return [read_result(item.get("content"), item.get("tool_call_id"))]
        message = read_content(role, item.get("content") or item.get("refusal"))
        if "tool_calls" in item or "function_call" in item:
            calls = objects(item.get("tool_calls")) or objects(item.get("function_call"))
            message.calls = [_read_call(call) for call in calls]
        return [message]

    def tools(self, body: Body) -> list[ToolDefinition]:
        search = [hosted_tool("web_search", options) for options in objects(body.get("web_search_options"))]
        return [*super().tools(body), *map(read_function, objects(body.get("functions"))), *search]

    def read_tool(self, tool: Body) -> list[ToolDefinition]:
        function = as_object(tool.get("function") or tool.get("custom"))
        return [read_function(function) if function else hosted_tool(str(tool.get("type")), tool)]

    def is_response(self, body: Body) -> bool:
        return isinstance(_first_choice(body).get("message"), dict)

    def read_reply(self, response: Body) -> Reply:
        choice, usage = _first_choice(response), as_object(response.get("usage"))
        cached = as_object(usage.get("prompt_tokens_details"))
        return Reply(
            self.read_item(as_object(choice.get("message")) | {"role": "assistant"})[0],
            Usage(
                count(usage.get("prompt_tokens")),
                count(usage.get("completion_tokens")),
                count(cached.get("cached_tokens")),
                count(cached.get("cache_write_tokens")),
            ),
            string(response.get("model")),
            string(response.get("id")),
            string(choice.get("finish_reason")),
            objects(as_object(choice.get("logprobs")).get("content")),
        )

    def reply_items(self, response: Body) -> list[Body]:
        message = as_object(_first_choice(response).get("message"))
        return [{key: value for key, value in message.items() if value or key == "content"} | {"role": "assistant"}]

    def with_param(self, body: Body, name: str, value: Json) -> Body:
        if name == "max_tokens" and "max_completion_tokens" in body:
            name = "max_completion_tokens"
        elif name == "max_completion_tokens":
            body = put(body, "max_tokens", None)
        return super().with_param(body, name, value)

    def write_request(self, request: ModelRequest) -> Body:
        system = [Message("system", request.system)] if request.system else []
        messages = [_write_message(message) for message in [*system, *(request.messages or [])]]
        tools = [{"type": "function", "function": _write_function(tool)} for tool in request.tools or []]
        return present(model=request.model, messages=messages, tools=tools or None) | request.params

    def write_result(self, call: ToolRequest, result: Message) -> Body:
        if call.id is None:
            return {"role": "function", "name": call.tool, "content": result.text}
        return {"role": "tool", "tool_call_id": call.id, "content": result.text}

    def write_response(self, reply: Reply, request: Body) -> Body:
        message = _write_message(Message("assistant", reply.message.text, reply.message.calls))
        finish = reply.finish_reason
        if reply.message.calls and "functions" in request:
            message["function_call"], finish = message.pop("tool_calls")[0]["function"], "function_call"
        tokens_in, tokens_out = reply.usage.input_tokens or 0, reply.usage.output_tokens or 0
        return {
            "id": new_id("chatcmpl-"),
            "object": "chat.completion",
            "created": int(time.time()),
            "model": reply.model,
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {
                "prompt_tokens": tokens_in,
                "completion_tokens": tokens_out,
                "total_tokens": tokens_in + tokens_out,
                "prompt_tokens_details": {"cached_tokens": reply.usage.cache_read_tokens or 0},
            },
        }

    def keep_calls(self, response: Body, keep: Iterator[bool]) -> Body:
        choice = _first_choice(response)
        calls = [call for call in objects(choice["message"].get("tool_calls")) if next(keep)]
        return response | {"choices": [put(choice, "message.tool_calls", calls)]}

    def write_events(self, response: Body, request: Body) -> Iterator[Body]:
        head = put(response, "usage", None) | {"object": "chat.completion.chunk"}
        choice = _first_choice(response)
        calls = [call | {"index": index} for index, call in enumerate(objects(choice["message"].get("tool_calls")))]
        deltas = [put(choice["message"], "tool_calls", None), *({"tool_calls": [call]} for call in calls)]
        for delta in deltas:
            yield head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        yield head | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
        if as_object(request.get("stream_options")).get("include_usage"):
            yield head | {"choices": [], "usage": response.get("usage")}

    def collect(self, events: list[Body]) -> Body | None:
        response: Body = {}
        choice: Body = {}
        for event in events:
            response |= {key: value for key, value in event.items() if value}
            _absorb(choice, _first_choice(event))
        if not choice.get("finish_reason"):
            return None
        message = choice.pop("delta", {})
        fragments = objects(message.pop("tool_calls", None))
        if fragments:
            message["tool_calls"] = _join_calls(fragments)
        return response | {"object": "chat.completion", "choices": [choice | {"message": message}]}

    def event_kind(self, event: Body) -> Literal["text", "call", "end", "other"]:
        deltas = [as_object(choice.get("delta")) for choice in objects(event.get("choices"))]
        if any(delta.get("tool_calls") or delta.get("function_call") for delta in deltas):
            return "call"
        return "text" if any(delta.get("content") for delta in deltas) else "other"


def _first_choice(body: Body) -> Body:
    return next((choice for choice in objects(body.get("choices")) if not choice.get("index")), {})


def _read_call(call: Body) -> ToolRequest:
    function = as_object(call.get("function") or call.get("custom")) or call
    arguments = function.get("arguments", function.get("args", function.get("input")))
    return ToolRequest(str(function.get("name", "")), read_arguments(arguments), string(call.get("id")))


def _write_message(message: Message) -> Body:
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
    item: Body = {"role": message.role, "content": message.text or (None if message.calls else "")}
    if parts := [part for part in objects(message.attachments) if part.get("type") in _PART_TYPES]:
        item["content"] = [{"type": "text", "text": message.text}, *parts]
    if message.calls:
        item["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.tool, "arguments": as_text(call.arguments)}}
            for call in message.calls
        ]
    return item


def _write_function(tool: ToolDefinition) -> Body:
    return present(name=tool.name, description=tool.description, parameters=tool.parameters or None)


def _absorb(whole: Body, delta: Body) -> None:
    for key, value in delta.items():
        if isinstance(value, dict):
            whole[key] = as_object(whole.get(key))
            _absorb(whole[key], value)
        elif isinstance(value, list):
            whole.setdefault(key, []).extend(value)
        elif isinstance(value, str) and whole.get(key) and key not in _SENT_ONCE:
            whole[key] += value
        elif value is not None and not whole.get(key):
            whole[key] = value


def _join_calls(fragments: list[Body]) -> list[Body]:
    """Fragments belong together by index, but some providers send whole calls that all have the same one."""
    calls: list[Body] = []
    by_index: dict[int | None, Body] = {}
    for fragment in fragments:
        call = by_index.get(index := count(fragment.get("index")))
        if call is None or fragment.get("id") not in (None, "", call.get("id")):
            call = by_index[index] = {}
            calls.append(call)
        _absorb(call, put(fragment, "index", None))
    return calls
