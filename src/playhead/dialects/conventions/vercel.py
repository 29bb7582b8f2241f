"""The Vercel AI SDK's own attributes. From version 7 it writes the GenAI ones."""

from typing import TYPE_CHECKING

from playhead.dialects.dialect import Dialect, Kind
from playhead.dialects.values import structure
from playhead.protocols.content import present
from playhead.session.jsontext import Json

if TYPE_CHECKING:
    from playhead.dialects.node import Node

_CALLS = ("ai.generatetext", "ai.streamtext", "ai.generateobject", "ai.streamobject")
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(_CALLS, "agent"),
    **{f"{call}.{step}": "model" for call in _CALLS for step in ("dogenerate", "dostream")},
    "ai.toolcall": "tool",
}
# It has no conversation id of its own: the application passes one along.
_HOLDERS = ("ai.settings.context.", "ai.telemetry.metadata.")
_KEYS = [f"{name}{suffix}" for name in ("conversation", "session", "thread", "chat") for suffix in ("Id", "_id")]


def _translate(node: "Node") -> dict[str, Json]:
    given = node.attributes
    reply = present(
        text=given.get("ai.response.text", given.get("ai.response.object", given.get("ai.result.text"))),
        toolCalls=structure(given.get("ai.response.toolCalls", given.get("ai.result.toolCalls"))),
    )
    return {"ai.response": reply if node.kind == "model" else reply.get("text")} if reply else {}


DIALECT = Dialect(
    name="Vercel AI SDK",
    rank=35,
    prefixes=("ai.",),
    scopes=("gen_ai",),
    kinds={"ai.operationId": _KINDS},
    fields={
        "conversation": tuple(holder + key for holder in _HOLDERS for key in _KEYS),
        "user": tuple(holder + "userId" for holder in _HOLDERS),
        "metadata": tuple(holder + "*" for holder in _HOLDERS),
        "agent": ("ai.telemetry.functionId",),
        "input": ("ai.toolCall.args", "ai.toolCall.input", "ai.prompt.messages", "ai.prompt"),
        "output": ("ai.toolCall.result", "ai.toolCall.output", "ai.response"),
        "model": ("ai.model.id",),
        "tools": ("ai.prompt.tools",),
        "provider": ("ai.model.provider",),
        "response_id": ("ai.response.id",),
        "input_tokens": ("ai.usage.inputTokens", "ai.usage.promptTokens"),
        "output_tokens": ("ai.usage.outputTokens", "ai.usage.completionTokens"),
        "tool": ("ai.toolCall.name",),
        "call_id": ("ai.toolCall.id",),
    },
    translate=_translate,
    remedies={
        "content_off": "Leave recordInputs and recordOutputs on in the AI SDK's telemetry settings.",
        "history_missing": "Pass a sessionId in the call's telemetry context or metadata.",
    },
)
