"""LangSmith's OpenTelemetry export. Its payloads are in `gen_ai.prompt` and `gen_ai.completion`."""

from playhead.dialects.dialect import Dialect

DIALECT = Dialect(
    name="LangSmith",
    rank=30,
    prefixes=("langsmith.",),
    kinds={
        "langsmith.span.kind": {
            "llm": "model",
            "tool": "tool",
            "retriever": "retriever",
            "chain": "chain",
            **dict.fromkeys(("prompt", "parser", "embedding"), "other"),
        }
    },
    fields={
        # `langsmith.trace.session_id` is the project.
        "conversation": tuple(f"langsmith.metadata.{key}_id" for key in ("thread", "session", "conversation")),
        "user": ("langsmith.metadata.user_id",),
        "tags": ("langsmith.span.tags",),
        "metadata": ("langsmith.metadata.*",),
        "provider": ("langsmith.metadata.ls_provider",),
    },
    remedies={
        "content_off": "Unset LANGSMITH_HIDE_INPUTS and LANGSMITH_HIDE_OUTPUTS.",
        "scrubbed": "Remove the anonymizer, hide_inputs and hide_outputs from the LangSmith client.",
        "history_missing": "Put thread_id in each run's metadata.",
    },
)
