"""Spans that name no kind, being too old or having lost it to the attribute limit, but hold what only one kind does."""

from playhead.dialects.dialect import Dialect

_OF_A_MODEL = (
    *("llm.input_messages.*", "llm.output_messages.*", "gen_ai.prompt.*", "gen_ai.completion.*"),
    *("gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.response.finish_reasons", "gen_ai.response.id"),
    *("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"),
)

DIALECT = Dialect(
    name="unlabelled",
    rank=90,
    kinds={name: {"*": "model" if name in _OF_A_MODEL else "tool"} for name in ("gen_ai.tool.name", *_OF_A_MODEL)},
    fields={"conversation": ("session_id", "conversation_id", "conversation.id", "thread_id")},
)
