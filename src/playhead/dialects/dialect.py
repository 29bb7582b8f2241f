"""What a file in `conventions` declares, as its `DIALECT`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, TypeAlias

from msgspec import Struct

from playhead.session.jsontext import Json
from playhead.session.span import Span

if TYPE_CHECKING:
    from playhead.dialects.node import Node

# A chain is any traced step with an input and an output. Only an outermost one matters, as the run of an agent.
Kind: TypeAlias = Literal["agent", "chain", "model", "tool", "retriever", "other"]

_AnySpan: TypeAlias = Literal["conversation", "user", "tags", "metadata", "agent", "error", "error_type", "cut"]
_Payload: TypeAlias = Literal["input", "output"]  # a request and its reply, or arguments and their result
_Request: TypeAlias = Literal["model", "system", "tools", "output_tools", "params", "default_params"]
_Response: TypeAlias = Literal["provider", "served_model", "response_id", "finish_reason", "cost", "usage"]
_Tokens: TypeAlias = Literal["input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"]
_Tool: TypeAlias = Literal["tool", "call_id", "server", "wire", "documents"]
_Whole: TypeAlias = Literal["transcript", "session"]
Field: TypeAlias = _AnySpan | _Payload | _Request | _Response | _Tokens | _Tool | _Whole

Remedied: TypeAlias = Literal["content_off", "scrubbed", "truncated", "history_missing"]


class Dialect(Struct, kw_only=True):
    name: str
    rank: int = 50  # where a span holds a fact twice, the copy of the lower rank is read first
    # attribute -> its value in lower case, or "*" for any -> kind
    kinds: dict[str, dict[str, Kind]] = {}
    # Attribute names, best first. "name.*" is a list or an object that is spread over many attributes.
    fields: dict[Field, tuple[str, ...]] = {}
    # The convention's own attributes begin with one of these.
    prefixes: tuple[str, ...] = ()
    # For what tables can't say. Both apply to spans that have one of the prefixes.
    classify: Callable[[Span], Kind | None] | None = None
    translate: Callable[["Node"], dict[str, Json]] | None = None  # gives attributes to add; None removes one
    # The setting that fixes each problem, for spans that have a prefix or whose scope begins with one of `scopes`.
    remedies: dict[Remedied, str] = {}
    scopes: tuple[str, ...] = ()
    hides_defaults: bool = False  # in those scopes, a request may be sent with parameters that its span lacks
