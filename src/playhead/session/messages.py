"""One message model for every provider's protocol and every span dialect."""

from typing import Literal

from msgspec import Struct

from playhead.session.jsontext import Json


class ToolRequest(Struct):
    """A tool call as a model asked for it. Arguments that were not JSON stay text."""

    tool: str
    arguments: Json
    id: str | None = None


class Message(Struct, omit_defaults=True):
    """Each tool result is a message of its own, and parallel calls share one assistant message."""

    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    calls: list[ToolRequest] = []
    call_id: str | None = None
    is_error: bool = False
    attachments: list[Json] = []  # images, files, reasoning: parts that are neither text nor calls


class ToolDefinition(Struct, omit_defaults=True):
    name: str
    description: str | None = None
    parameters: Json = None  # a JSON Schema; None where it was not recorded
    hosted: bool = False  # the provider would execute it


class ModelRequest(Struct, omit_defaults=True):
    """None means "not recorded", which differs from "" and []."""

    model: str | None = None
    system: str | None = None  # leading system messages and `instructions` alike
    messages: list[Message] | None = None
    tools: list[ToolDefinition] | None = None
    params: dict[str, Json] = {}  # by OpenAI chat names; any token limit is `max_tokens`
    params_partial: bool = False  # the framework adds defaults of its own after the span has taken its copy
    params_echoed: bool = False  # read from the response, so they include the provider's defaults


class Usage(Struct):
    """None means unknown, never zero. Input tokens include the cached ones."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None

    def __add__(self, other: "Usage") -> "Usage":
        pairs = ((getattr(self, name), getattr(other, name)) for name in self.__struct_fields__)
        return Usage(*(theirs if ours is None else ours + (theirs or 0) for ours, theirs in pairs))


def new_messages(messages: list[Message]) -> list[Message]:
    """What follows the model's last reply."""
    start = len(messages)
    while start and messages[start - 1].role != "assistant":
        start -= 1
    return messages[start:]
