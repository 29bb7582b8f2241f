"""OpenAI responses."""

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
    read_arguments,
    read_content,
    read_function,
    read_result,
    role_of,
    string,
)
from playhead.protocols.params import flat_format, forced_tool
from playhead.session.jsontext import Json, as_text
from playhead.session.messages import Message, ToolDefinition, ToolRequest, Usage

CALL_TYPES = ("function_call", "custom_tool_call")
_RESULT_TYPES = ("function_call_output", "custom_tool_call_output")
_ENDINGS = ("response.completed", "response.incomplete", "response.failed")
_CUT_SHORT = {"length": "max_output_tokens", "content_filter": "content_filter"}


class Responses(Protocol):
    history_key = "input"
    reply_key = "output"
    system_key = "instructions"
    param_paths = {
        "max_tokens": "max_output_tokens",
        "response_format": "text.format",
        "verbosity": "text.verbosity",
        "reasoning_effort": "reasoning.effort",
        "reasoning_summary": "reasoning.summary",
    }

    def read_item(self, item: Body) -> list[Message]:
        kind = item.get("type")
        if kind in CALL_TYPES:
            arguments = read_arguments(item.get("arguments", item.get("input")))
            call = ToolRequest(str(item.get("name", "")), arguments, string(item.get("call_id")))
            return [Message("assistant", calls=[call])]
        if kind in _RESULT_TYPES:
            return [read_result(item.get("output"), item.get("call_id"))]
        if "role" in item:
            return [read_content(role_of(item), item.get("content"))]
        return [Message("assistant", attachments=[item])]

    def tools(self, body: Body) -> list[ToolDefinition]:
        # A prompt stored with the provider can bring tools of its own, which the request does not show.
        stored = [hosted_tool("stored_prompt", prompt) for prompt in objects(body.get("prompt"))]
        return super().tools(body) + stored

    def read_tool(self, tool: Body) -> list[ToolDefinition]:
        kind = tool.get("type", "function")
        if kind == "namespace":
            return super().tools(tool)
        if kind in ("function", "custom"):
            return [read_function(tool)]
        # Shell and computer tools count as hosted too: their calls have no form that a recording could answer.
        return [hosted_tool(str(tool.get("server_label") or kind), tool)]

    def read_reply(self, response: Body) -> Reply:
        output, usage = self.reply_items(response), as_object(response.get("usage"))
        pieces = [message for item in output for message in self.read_item(item)]
        message = Message(
            "assistant",
            "".join(piece.text for piece in pieces),
            [call for piece in pieces for call in piece.calls],
            attachments=[part for piece in pieces for part in piece.attachments],
        )
        cached = as_object(usage.get("input_tokens_details"))
        cut = as_object(response.get("incomplete_details")).get("reason")
        ending = "tool_calls" if message.calls else "stop"
        return Reply(
            message,
            Usage(
                count(usage.get("input_tokens")),
                count(usage.get("output_tokens")),
                count(cached.get("cached_tokens")),
                count(cached.get("cache_write_tokens")),
            ),
            string(response.get("model")),
            string(response.get("id")),
            next((name for name, reason in _CUT_SHORT.items() if reason == cut), ending),
        )

    def reply_items(self, response: Body) -> list[Body]:
        return objects(response.get("output"))

    def with_param(self, body: Body, name: str, value: Json) -> Body:
        if name == "tool_choice" and forced_tool(value):
            value = {"type": "function", "name": forced_tool(value)}
        return super().with_param(body, name, flat_format(value))

    def write_result(self, call: ToolRequest, result: Message) -> Body:
        kind = "custom_tool_call_output" if isinstance(call.arguments, str) else "function_call_output"
        return {"type": kind, "call_id": call.id, "output": result.text}

    def write_response(self, reply: Reply, request: Body) -> Body:
        custom = {tool.get("name") for tool in objects(request.get("tools")) if tool.get("type") == "custom"}
        output = [_write_call(call, call.tool in custom) for call in reply.message.calls]
        if reply.message.text or not output:
            content = [{"type": "output_text", "text": reply.message.text, "annotations": []}]
            head = {"type": "message", "id": new_id("msg_"), "role": "assistant", "status": "completed"}
            output.insert(0, head | {"content": content})
        cut = _CUT_SHORT.get(reply.finish_reason or "")
        tokens_in, tokens_out = reply.usage.input_tokens or 0, reply.usage.output_tokens or 0
        return {
            "id": new_id("resp_"),
            "object": "response",
            "created_at": int(time.time()),
            "status": "incomplete" if cut else "completed",
            "incomplete_details": {"reason": cut} if cut else None,
            "model": reply.model,
            "output": output,
            "instructions": request.get("instructions"),
            "tools": request.get("tools") or [],
            "tool_choice": request.get("tool_choice") or "auto",
            "parallel_tool_calls": request.get("parallel_tool_calls") is not False,
            "usage": {
                "input_tokens": tokens_in,
                "output_tokens": tokens_out,
                "total_tokens": tokens_in + tokens_out,
                "input_tokens_details": {
                    "cached_tokens": reply.usage.cache_read_tokens or 0,
                    "cache_write_tokens": reply.usage.cache_write_tokens or 0,
                },
                "output_tokens_details": {"reasoning_tokens": 0},
            },
        }

    def keep_calls(self, response: Body, keep: Iterator[bool]) -> Body:
        output = [item for item in self.reply_items(response) if item.get("type") not in CALL_TYPES or next(keep)]
        return response | {"output": output}

    def write_events(self, response: Body, request: Body) -> Iterator[Body]:
        begun: Body = response | {"status": "in_progress", "output": [], "usage": None}
        events: list[Body] = [{"type": f"response.{stage}", "response": begun} for stage in ("created", "in_progress")]
        for index, item in enumerate(self.reply_items(response)):
            events += (event | {"output_index": index} for event in _item_events(item))
        events.append({"type": f"response.{response.get('status', 'completed')}", "response": response})
        return (event | {"sequence_number": number} for number, event in enumerate(events))

    def collect(self, events: list[Body]) -> Body | None:
        if not events or events[-1].get("type") not in _ENDINGS:
            return None
        response = as_object(events[-1].get("response"))
        done = [event.get("item") for event in events if event.get("type") == "response.output_item.done"]
        return response | {"output": done or response.get("output")}

    def event_kind(self, event: Body) -> Literal["text", "call", "end", "other"]:
        if event.get("type") in _ENDINGS:
            return "end"
        if as_object(event.get("item")).get("type") in CALL_TYPES:
            return "call"
        return "text" if event.get("type") == "response.output_text.delta" else "other"


def _write_call(call: ToolRequest, is_custom: bool) -> Body:
    kind, prefix, key = ("custom_tool_call", "ctc_", "input") if is_custom else ("function_call", "fc_", "arguments")
    head = {"type": kind, "id": new_id(prefix), "status": "completed"}
    return head | {"call_id": call.id, "name": call.tool, key: as_text(call.arguments)}


def _item_events(item: Body) -> Iterator[Body]:
    at = {"item_id": item.get("id")}
    empty = {"function_call": {"arguments": ""}, "message": {"content": []}}.get(item.get("type", ""), {})
    yield {"type": "response.output_item.added", "item": {**item, **as_object(empty)}}
    if item.get("type") == "function_call":
        yield at | {"type": "response.function_call_arguments.delta", "delta": item["arguments"]}
        done = {"name": item["name"], "arguments": item["arguments"]}
        yield at | {"type": "response.function_call_arguments.done"} | done
    elif item.get("type") == "message":
        for index, part in enumerate(objects(item.get("content"))):
            yield from (at | event | {"content_index": index} for event in _part_events(part))
    yield {"type": "response.output_item.done", "item": item}


def _part_events(part: Body) -> Iterator[Body]:
    key = "refusal" if part["type"] == "refusal" else "text"
    yield {"type": "response.content_part.added", "part": part | {key: ""}}
    yield {"type": f"response.{part['type']}.delta", "delta": part[key], "logprobs": []}
    yield {"type": f"response.{part['type']}.done", key: part[key], "logprobs": []}
    yield {"type": "response.content_part.done", "part": part}
