"""What is hidden from a request: secrets, before it is kept or compared, and `prompt.ignore`, when it is compared."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from playhead.session.jsontext import Json
from playhead.session.messages import Message, ModelRequest, ToolDefinition, ToolRequest

_Part = TypeVar("_Part", Message, ToolDefinition)


class Masks:
    """Every request repeats the history. Equal parts are masked once, and then share one object."""

    def __init__(self, secrets: Callable[[Json], Json], ignore: Sequence[re.Pattern[str]]) -> None:
        self._secrets = secrets
        self._ignore = ignore
        self._masked: dict[bytes, Json] = {}

    def request(self, request: ModelRequest) -> ModelRequest:
        return replace(
            request,
            system=self._secrets(request.system),
            messages=request.messages and [self.message(message) for message in request.messages],
            tools=request.tools and [self._once(tool, self._tool) for tool in request.tools],
            params=self._secrets(request.params),
        )

    def message(self, message: Message) -> Message:
        return self._once(message, self._message)

    def ignoring(self, value: Json) -> Json:
        if not self._ignore:
            return value
        if isinstance(value, dict):
            return {key: self.ignoring(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.ignoring(item) for item in value]
        if isinstance(value, str):
            for pattern in self._ignore:
                value = pattern.sub("…", value)
        return value

    def _once(self, part: _Part, mask: Callable[[_Part], _Part]) -> _Part:
        key = msgspec.json.encode(part)
        if key not in self._masked:
            self._masked[key] = mask(part)
        masked: _Part = self._masked[key]
        return masked

    def _message(self, message: Message) -> Message:
        calls = [ToolRequest(call.tool, self._secrets(call.arguments), call.id) for call in message.calls]
        return replace(
            message, text=self._secrets(message.text), calls=calls, attachments=self._secrets(message.attachments)
        )

    def _tool(self, tool: ToolDefinition) -> ToolDefinition:
        return replace(tool, description=self._secrets(tool.description), parameters=self._secrets(tool.parameters))
