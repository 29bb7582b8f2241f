"""Anthropic messages."""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal

from playhead.protocols.base import Protocol, Reply, new_id
from playhead.protocols.content import (
    Body,
    as_list,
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
from playhead.protocols.params import flat_format, forced_tool
from playhead.session.jsontext import Json, dump
from playhead.session.messages import Message, ModelRequest, ToolDefinition, ToolRequest, Usage

BLOCK_TYPES = ("tool_use", "tool_result")
_DEFAULT_MAX_TOKENS = 4096  # the API requires a limit
_CLIENT_TOOLS = ("custom", "bash_", "text_editor_", "computer_", "memory_")
_FINISH = {"end_turn": "stop", "tool_use": "tool_calls", "max_tokens": "length", "refusal": "content_filter"}
_STOP = {finish: stop for stop, finish in _FINISH.items()}


class Anthropic(Protocol):
    history_key = "messages"
    reply_key = "content"
    system_key = "system"
    results_key = "content"
    param_paths = {
        "stop": "stop_sequences",
        "response_format": "output_config.format",
        "reasoning_effort": "output_config.effort",
    }

    def read_item(self, item: Body) -> list[Message]:
        blocks = as_list(item.get("content"))
        rest = [block for block in blocks if as_object(block).get("type") not in BLOCK_TYPES]
        message = read_content(role_of(item), rest)
        results = []
        for block in objects(blocks):
            if block.get("type") == "tool_use":
                arguments = read_arguments(block.get("input"))
                message.calls.append(ToolRequest(str(block.get("name", "")), arguments, string(block.get("id"))))
            elif block.get("type") == "tool_result":
                failed = bool(block.get("is_error"))
                results.append(read_result(block.get("content"), block.get("tool_use_id"), is_error=failed))
        return results if results and not rest else [*results, message]

    def tools(self, body: Body) -> list[ToolDefinition]:
        servers = [hosted_tool(str(server.get("name")), server) for server in objects(body.get("mcp_servers"))]
        return super().tools(body) + servers

    def read_tool(self, tool: Body) -> list[ToolDefinition]:
        if str(tool.get("type") or "custom").startswith(_CLIENT_TOOLS):
            return [read_function(tool)]
        return [hosted_tool(str(tool.get("name") or tool.get("mcp_server_name") or tool["type"]), tool)]

    def read_reply(self, response: Body) -> Reply:
        usage, stop = as_object(response.get("usage")), string(response.get("stop_reason"))
        fresh = count(usage.get("input_tokens"))
        read, written = count(usage.get("cache_read_input_tokens")), count(usage.get("cache_creation_input_tokens"))
        total = None if fresh is None else fresh + (read or 0) + (written or 0)
        return Reply(
            self.read_item(self.reply_items(response)[0])[-1],
            Usage(total, count(usage.get("output_tokens")), read, written),
            string(response.get("model")),
            string(response.get("id")),
            stop and _FINISH.get(stop, "stop"),
        )

    def reply_items(self, response: Body) -> list[Body]:
        return [{"role": "assistant", "content": response.get("content")}]

    def with_param(self, body: Body, name: str, value: Json) -> Body:
        if name == "parallel_tool_calls":
            choice = as_object(body.get("tool_choice")) or {"type": "auto"}
            name, value = "tool_choice", choice | {"disable_parallel_tool_use": value is False}
        elif name == "tool_choice" and forced_tool(value):
            value = {"type": "tool", "name": forced_tool(value)}
        elif name == "tool_choice" and isinstance(value, str):
            value = {"type": "any" if value == "required" else value}
        elif name == "response_format" and "schema" in as_object(flat_format(value)):
            value = {"type": "json_schema", "schema": flat_format(value)["schema"]}
        elif name == "stop":
            value = as_list(value) or None
        elif name in ("logprobs", "top_logprobs", "seed"):  # the API has no counterpart, and rejects them
            return body
        return super().with_param(body, name, value)

    def write_request(self, request: ModelRequest) -> Body:
        runs = groupby(request.messages or [], lambda message: "assistant" if message.role == "assistant" else "user")
        messages = [{"role": role, "content": [b for message in run for b in _blocks(message)]} for role, run in runs]
        tools = [
            present(name=tool.name, description=tool.description, input_schema=tool.parameters or {"type": "object"})
            for tool in request.tools or []
        ]
        body = present(model=request.model, system=request.system or None, messages=messages, tools=tools or None)
        for name, value in ({"max_tokens": _DEFAULT_MAX_TOKENS} | request.params).items():
            body = self.with_param(body, name, value)
        return body

    def write_result(self, call: ToolRequest, result: Message) -> Body:
        return _result_block(call.id, result)

    def write_response(self, reply: Reply, request: Body) -> Body:
        read, written = reply.usage.cache_read_tokens or 0, reply.usage.cache_write_tokens or 0
        return {
            "id": new_id("msg_"),
            "type": "message",
            "role": "assistant",
            "model": reply.model,
            "content": _blocks(reply.message),
            "stop_reason": _STOP.get(reply.finish_reason or "", "end_turn"),
            "stop_sequence": None,
            "usage": {
                "input_tokens": max((reply.usage.input_tokens or 0) - read - written, 0),
                "output_tokens": reply.usage.output_tokens or 0,
                "cache_read_input_tokens": read,
                "cache_creation_input_tokens": written,
            },
        }

    def keep_calls(self, response: Body, keep: Iterator[bool]) -> Body:
        blocks = [block for block in objects(response["content"]) if block.get("type") != "tool_use" or next(keep)]
        return response | {"content": blocks}

    def write_events(self, response: Body, request: Body) -> Iterator[Body]:
        yield {"type": "message_start", "message": response | {"content": [], "stop_reason": None}}
        for index, block in enumerate(objects(response["content"])):
            empty, deltas = _take_apart(block)
            yield {"type": "content_block_start", "index": index, "content_block": block | empty}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        ending = {key: response.get(key) for key in ("stop_reason", "stop_sequence")}
        yield {"type": "message_delta", "delta": ending, "usage": response.get("usage")}
        yield {"type": "message_stop"}

    def collect(self, events: list[Body]) -> Body | None:
        if not events or events[-1].get("type") != "message_stop":
            return None
        response: Body = {}
        blocks: dict[int | None, list[Body]] = {}
        for event in events:
            if event.get("type") == "message_start":
                response = as_object(event.get("message"))
            elif event.get("type") == "message_delta":
                usage = as_object(response.get("usage")) | present(**as_object(event.get("usage")))
                response = response | as_object(event.get("delta")) | {"usage": usage}
            elif piece := as_object(event.get("content_block") or event.get("delta")):
                blocks.setdefault(count(event.get("index")), []).append(piece)
        content = objects(response.get("content")) + [_put_together(*pieces) for pieces in blocks.values()]
        return response | {"content": content}

    def event_kind(self, event: Body) -> Literal["text", "call", "end", "other"]:
        if event.get("type") == "message_stop":
            return "end"
        if as_object(event.get("content_block")).get("type") == "tool_use":
            return "call"
        return "text" if as_object(event.get("delta")).get("type") == "text_delta" else "other"


def _result_block(call_id: str | None, result: Message) -> Body:
    return present(type="tool_result", tool_use_id=call_id, content=result.text, is_error=result.is_error or None)


def _blocks(message: Message) -> list[Body]:
    if message.role == "tool":
        return [_result_block(message.call_id, message)]
    own = [part for part in objects(message.attachments) if "source" in part or {"thinking", "signature"} <= set(part)]
    text = [{"type": "text", "text": message.text}] if message.text else []
    calls = [{"type": "tool_use", "id": c.id, "name": c.tool, "input": as_object(c.arguments)} for c in message.calls]
    return [*own, *text, *calls]


def _take_apart(block: Body) -> tuple[Body, list[Body]]:
    if "input" in block:
        return {"input": {}}, [{"type": "input_json_delta", "partial_json": dump(block["input"])}]
    keys = [key for key in ("text", "thinking", "signature") if key in block]
    return dict.fromkeys(keys, ""), [{"type": f"{key}_delta", key: block[key]} for key in keys]


def _put_together(start: Body, *deltas: Body) -> Body:
    block = dict(start)
    for key in ("text", "thinking", "signature", "partial_json"):
        if text := "".join(string(delta.get(key)) or "" for delta in deltas):
            block[key] = (block.get(key) or "") + text
    if "partial_json" in block:
        block["input"] = read_arguments(block.pop("partial_json"))
    if citations := [delta["citation"] for delta in deltas if "citation" in delta]:
        block["citations"] = citations
    return block
