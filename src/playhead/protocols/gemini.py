"""Gemini's generateContent. The API takes every key in camel case or snake case, and spans hold either."""

from collections.abc import Iterator
from typing import Literal

from pydantic.alias_generators import to_camel, to_snake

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
from playhead.protocols.params import flat_format, forced_tool, put
from playhead.session.jsontext import Json, parse_or_text
from playhead.session.messages import Message, ModelRequest, ToolDefinition, ToolRequest, Usage

# The API wants a signature on each call in the history, and accepts this one for calls that it did not make.
_UNSIGNED = "skip_thought_signature_validator"
_FINISH = {"STOP": "stop", "MAX_TOKENS": "length", "SAFETY": "content_filter"}
_STOP = {finish: stop for stop, finish in _FINISH.items()}
_CONFIG_NAMES = {"max_tokens": "maxOutputTokens", "stop": "stopSequences", "n": "candidateCount"}


class Gemini(Protocol):
    """The model is named in the address. The sidecar carries it in the body's `model`, as the others do."""

    history_key = "contents"
    reply_key = "candidates"
    results_key = "parts"
    names_events = False

    def read_instructions(self, body: Body) -> str:
        instruction = _get(body, "system_instruction")
        return read_content("system", as_object(instruction).get("parts", instruction)).text

    def read_item(self, item: Body) -> list[Message]:
        calls, results, rest = [], [], []
        for part in objects(item.get("parts")):
            if call := as_object(_get(part, "function_call")):
                arguments = read_arguments(call.get("args"))
                calls.append(ToolRequest(str(call.get("name", "")), arguments, string(call.get("id"))))
            elif result := as_object(_get(part, "function_response")):
                results.append(read_result(result.get("response"), result.get("id")))
            else:
                rest.append(part)
        message = read_content(role_of(item), rest)
        message.calls = calls
        return results if results and not rest else [*results, message]

    def tools(self, body: Body) -> list[ToolDefinition]:
        # Cached content can bring tools of its own, which the request does not show.
        cache = _get(body, "cached_content")
        return super().tools(body) + ([hosted_tool("cached_content", cache)] if cache else [])

    def read_tool(self, tool: Body) -> list[ToolDefinition]:
        kinds = {to_snake(key): value for key, value in present(**tool).items()}
        functions = [read_function(function) for function in objects(kinds.pop("function_declarations", None))]
        return functions + [hosted_tool(name, settings) for name, settings in kinds.items()]

    def read_reply(self, response: Body) -> Reply:
        message = self.read_item(self.reply_items(response)[0])[-1]
        usage, stop = as_object(_get(response, "usage_metadata")), string(_get(_candidate(response), "finish_reason"))
        written = count(_get(usage, "candidates_token_count"))
        return Reply(
            message,
            Usage(
                count(_get(usage, "prompt_token_count")),
                None if written is None else written + (count(_get(usage, "thoughts_token_count")) or 0),
                count(_get(usage, "cached_content_token_count")),
            ),
            string(_get(response, "model_version")),
            string(_get(response, "response_id")),
            "tool_calls" if message.calls else stop and _FINISH.get(stop, "stop"),
        )

    def reply_items(self, response: Body) -> list[Body]:
        return [{"role": "model", "parts": _parts(response)}]

    def with_system(self, body: Body, prompt: str) -> Body:
        return put(body, "system_instruction", None) | {"systemInstruction": {"parts": [{"text": prompt}]}}

    def with_param(self, body: Body, name: str, value: Json) -> Body:
        if name == "response_format":
            body = self.with_param(body, "response_mime_type", value and "application/json")
            name, value = "response_json_schema", as_object(flat_format(value)).get("schema")
        if name == "tool_choice":
            forced = forced_tool(value)
            mode = "ANY" if forced or value == "required" else str(value).upper()
            config = present(mode=mode, allowedFunctionNames=forced and [forced])
            name, value = "tool_config", value and {"functionCallingConfig": config}
        elif name in ("logprobs", "top_logprobs", "parallel_tool_calls"):  # most of its models reject these
            return body
        elif name == "stop":
            value = as_list(value) or None
        if to_snake(name) in ("tool_config", "safety_settings"):
            return put(put(body, to_snake(name), None), to_camel(name), value)
        holder = "generation_config" if "generation_config" in body else "generationConfig"
        key = _CONFIG_NAMES.get(name, to_camel(name))
        return put(put(body, f"{holder}.{to_snake(key)}", None), f"{holder}.{key}", value)

    def on_the_wire(self, body: Body) -> Body:
        return put(body, "model", None)

    def write_request(self, request: ModelRequest) -> Body:
        asked: dict[str | None, ToolRequest] = {}
        contents: list[Body] = []
        for message in request.messages or []:
            asked |= {call.id: call for call in message.calls}
            if message.role == "tool":
                parts = [self.write_result(asked.get(message.call_id, ToolRequest("", {})), message)]
            else:
                parts = _write_parts(message)
            role = "model" if message.role == "assistant" else "user"
            if not contents or contents[-1]["role"] != role:
                contents.append({"role": role, "parts": []})
            contents[-1]["parts"] += parts
        declared = [
            present(name=tool.name, description=tool.description, parametersJsonSchema=tool.parameters or None)
            for tool in request.tools or []
        ]
        body = present(contents=contents, tools=[{"functionDeclarations": declared}] if declared else None)
        for name, value in request.params.items():
            body = self.with_param(body, name, value)
        return self.with_system(body, request.system) if request.system else body

    def write_text(self, role: str, text: str) -> Body:
        return {"role": role, "parts": [{"text": text}]}

    def write_result(self, call: ToolRequest, result: Message) -> Body:
        value = parse_or_text(result.text)
        response = value if isinstance(value, dict) else {"error" if result.is_error else "result": value}
        return {"functionResponse": present(id=call.id, name=call.tool, response=response)}

    def write_response(self, reply: Reply, request: Body) -> Body:
        parts = _write_parts(reply.message)
        finish = _STOP.get(reply.finish_reason or "", "STOP")
        tokens_in, tokens_out = reply.usage.input_tokens or 0, reply.usage.output_tokens or 0
        return {
            "candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": finish}],
            "usageMetadata": {
                "promptTokenCount": tokens_in,
                "candidatesTokenCount": tokens_out,
                "totalTokenCount": tokens_in + tokens_out,
            },
            "modelVersion": reply.model,
            "responseId": new_id(""),
        }

    def keep_calls(self, response: Body, keep: Iterator[bool]) -> Body:
        return _with_parts(response, [part for part in _parts(response) if "functionCall" not in part or next(keep)])

    def write_error(self, status: int, message: str) -> Body:
        kind = "FAILED_PRECONDITION" if status < 500 else "INTERNAL"
        return {"error": {"code": status, "message": message, "status": kind}}

    def write_events(self, response: Body, request: Body) -> Iterator[Body]:
        yield response

    def collect(self, events: list[Body]) -> Body | None:
        response: Body = {}
        for event in events:
            response |= event
        if not _candidate(response).get("finishReason") and "promptFeedback" not in response:
            return None
        return _with_parts(response, [part for event in events for part in _parts(event)])

    def event_kind(self, event: Body) -> Literal["text", "call", "end", "other"]:
        if any("functionCall" in part for part in _parts(event)):
            return "call"
        return "text" if any(part.get("text") for part in _parts(event)) else "other"


def _write_parts(message: Message) -> list[Body]:
    calls = [present(id=call.id, name=call.tool, args=as_object(call.arguments)) for call in message.calls]
    text: list[Body] = [{"text": message.text}] if message.text or not calls else []
    return text + [{"functionCall": call, "thoughtSignature": _UNSIGNED} for call in calls]


def _get(holder: Body, snake_name: str) -> Json:
    first, *rest = snake_name.split("_")
    return holder.get(first + "".join(map(str.title, rest))) or holder.get(snake_name)


def _candidate(response: Body) -> Body:
    return next(iter(objects(response.get("candidates"))), {})


def _parts(response: Body) -> list[Body]:
    return objects(as_object(_candidate(response).get("content")).get("parts"))


def _with_parts(response: Body, parts: list[Body]) -> Body:
    return response | {"candidates": [_candidate(response) | {"content": {"role": "model", "parts": parts}}]}
