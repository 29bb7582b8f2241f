"""What the sidecar needs from a provider's protocol. Bodies are edited as copies, so unknown fields survive."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, Literal

from msgspec import Struct, field

from playhead.protocols.content import Body, as_list, as_object, conversation, objects, read_content, string
from playhead.protocols.params import put, read_params
from playhead.session.jsontext import Json, dump
from playhead.session.messages import Message, ModelRequest, ToolDefinition, ToolRequest, Usage

Provider = Literal["openai", "azure", "anthropic", "gemini"]


class Reply(Struct):
    message: Message
    usage: Usage = field(default_factory=Usage)
    model: str | None = None
    id: str | None = None
    finish_reason: str | None = None  # by OpenAI chat names: stop, tool_calls, length, content_filter
    logprobs: list[Json] = []  # one {token, logprob, top_logprobs} per token, where they were asked for


class Protocol(ABC):
    """An *item* is one entry of the history as the wire has it, and an *event* is one frame of a stream."""

    history_key: ClassVar[str]
    reply_key: ClassVar[str]
    system_key: ClassVar[str | None] = None
    results_key: ClassVar[str | None] = None  # set where tool results are parts of one user item
    param_paths: ClassVar[dict[str, str]] = {}
    names_events: ClassVar[bool] = True
    last_frame: ClassVar[bytes] = b""

    def read_request(self, body: Body) -> ModelRequest:
        messages = (message for item in self.items(body) for message in self.read_item(item))
        request = conversation(messages, self.read_instructions(body))
        request.model, request.tools, request.params = string(body.get("model")), self.tools(body), read_params(body)
        return request

    def read_instructions(self, body: Body) -> str:
        return read_content("system", body.get(self.system_key or "")).text

    def items(self, body: Body) -> list[Body]:
        history = as_list(body.get(self.history_key))
        return [item if isinstance(item, dict) else self.write_text("user", str(item)) for item in history]

    def tools(self, body: Body) -> list[ToolDefinition]:
        return [definition for tool in objects(body.get("tools")) for definition in self.read_tool(tool)]

    @abstractmethod
    def read_item(self, item: Body) -> list[Message]: ...

    @abstractmethod
    def read_tool(self, tool: Body) -> list[ToolDefinition]: ...

    def is_response(self, body: Body) -> bool:
        return isinstance(body.get(self.reply_key), list)

    @abstractmethod
    def read_reply(self, response: Body) -> Reply: ...

    @abstractmethod
    def reply_items(self, response: Body) -> list[Body]:
        """The response as the next request's history would hold it."""

    def with_system(self, body: Body, prompt: str) -> Body:
        items = self.items(body)
        while items and items[0].get("role") in ("system", "developer"):
            del items[0]
        if self.system_key is None:
            return body | {self.history_key: [self.write_text("system", prompt), *items]}
        return body | {self.history_key: items, self.system_key: prompt}

    def with_param(self, body: Body, name: str, value: Json) -> Body:
        """Set a parameter by its OpenAI chat name, or by this protocol's own. None removes it."""
        return put(body, self.param_paths.get(name, name), value)

    def on_the_wire(self, body: Body) -> Body:
        return body

    def write_text(self, role: str, text: str) -> Body:
        return {"role": role, "content": text}

    @abstractmethod
    def write_result(self, call: ToolRequest, result: Message) -> Body: ...

    def group_results(self, results: list[Body]) -> list[Body]:
        return [{"role": "user", self.results_key: results}] if self.results_key and results else results

    @abstractmethod
    def write_response(self, reply: Reply, request: Body) -> Body: ...

    @abstractmethod
    def keep_calls(self, response: Body, keep: Iterator[bool]) -> Body:
        """The response with only some of its tool calls. `keep` has one answer for each, in order."""

    def write_error(self, status: int, message: str) -> Body:
        kind = "invalid_request_error" if status < 500 else "api_error"
        return {"type": "error", "error": {"type": kind, "message": message, "code": status}}

    @abstractmethod
    def write_events(self, response: Body, request: Body) -> Iterator[Body]: ...

    @abstractmethod
    def collect(self, events: list[Body]) -> Body | None:
        """The response that a stream spells out, or None if the stream stopped short."""

    @abstractmethod
    def event_kind(self, event: Body) -> Literal["text", "call", "end", "other"]: ...

    def frame(self, event: Body) -> bytes:
        name = f"event: {event['type']}\n" if self.names_events else ""
        return f"{name}data: {dump(event)}\n\n".encode()


def new_id(prefix: str) -> str:
    return f"{prefix}{secrets.token_hex(12)}"


def error_in(body: Body) -> str | None:
    """The provider's complaint in a response or an event, if it makes one."""
    error = body.get("error") or as_object(body.get("response")).get("error")
    if body.get("type") == "error":
        error = error or body
    return str(as_object(error).get("message") or error) if error else None
