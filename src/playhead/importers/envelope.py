"""The span that carries a vendor's record: OTLP ids, and OpenInference's names around untouched payloads."""

import hashlib
import re

from playhead.session import jsontext
from playhead.session.jsontext import Json

_HEX = re.compile(r"[0-9a-f]*[1-9a-f][0-9a-f]*")
CONVERSATION_KEYS = ("thread_id", "session_id", "conversation_id", "threadId", "sessionId", "conversationId")


def trace_id(given: str) -> str:
    return _hex_id(given, 32)


def span_id(given: str) -> str:
    return _hex_id(given, 16)


def parent_id(given: str | None) -> str | None:
    return span_id(given) if given and given.removeprefix("0x").strip("0") else None


def is_uuid(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", text.lower()))


def _hex_id(given: str, digits: int) -> str:
    """An OTLP id or a UUID stays itself, so that a trace joins its live spans. Any other gives a stable digest."""
    plain = given.strip().lower().removeprefix("0x").replace("-", "")
    if len(plain) == digits and _HEX.fullmatch(plain):
        return plain
    return hashlib.sha256(given.encode()).hexdigest()[:digits]


def envelope(
    kind: str | None,
    *,
    input: Json = None,
    output: Json = None,
    session: str | None = None,
    user: str | None = None,
    tags: list[Json] | None = None,
    metadata: dict[str, Json] | None = None,
) -> dict[str, Json]:
    return _present(
        {
            "openinference.span.kind": kind,
            "input.value": None if input is None else jsontext.as_text(input),
            "output.value": None if output is None else jsontext.as_text(output),
            "session.id": session,
            "user.id": user,
            "tag.tags": tags or None,
            "metadata": jsontext.dump(metadata) if metadata else None,
        }
    )


def resource(agent: str | None) -> dict[str, Json]:
    return _present({"service.name": agent})


def tool_fields(name: str | None, call_id: str | None = None) -> dict[str, Json]:
    return _present({"tool.name": name, "tool.id": call_id})


def model_fields(
    model: str | None,
    *,
    provider: str | None = None,
    parameters: dict[str, Json] | None = None,
    input_tokens: float | None = None,
    output_tokens: float | None = None,
    cache_read_tokens: float | None = None,
    cache_write_tokens: float | None = None,
    cost: float | None = None,
) -> dict[str, Json]:
    """Input tokens include the cached ones. The tools offered go among the parameters."""
    return _present(
        {
            "llm.model_name": model,
            "llm.provider": provider,
            "llm.invocation_parameters": jsontext.dump(parameters) if parameters else None,
            "llm.token_count.prompt": input_tokens,
            "llm.token_count.completion": output_tokens,
            "llm.token_count.prompt_details.cache_read": cache_read_tokens,
            "llm.token_count.prompt_details.cache_write": cache_write_tokens,
            "llm.cost.total": cost,
        }
    )


def _present(attributes: dict[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in attributes.items() if value is not None}
