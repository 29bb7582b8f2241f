"""OpenInference. The importers use its names too, around each vendor's own payloads."""

from playhead.dialects.dialect import Dialect, Kind
from playhead.session.span import Span


def _classify(span: Span) -> Kind | None:
    """A handoff's span doesn't name its tool, so the call is read from the model's messages."""
    return "other" if span.name.startswith("handoff") and "openai_agents" in span.scope else None


DIALECT = Dialect(
    classify=_classify,
    name="OpenInference",
    rank=45,
    prefixes=("openinference.", "llm.", "input.", "output.", "tool.", "retrieval.", "graph.", "embedding."),
    scopes=("openinference", "@arizeai"),
    kinds={
        "openinference.span.kind": {
            "llm": "model",
            "tool": "tool",
            "agent": "agent",
            "chain": "chain",
            "retriever": "retriever",
            **dict.fromkeys(("embedding", "reranker", "guardrail", "evaluator", "prompt", "decision"), "other"),
        }
    },
    fields={
        "tags": ("tag.tags",),
        "metadata": ("metadata",),
        "agent": ("agent.name",),
        "input": ("input.value", "llm.input_messages.*"),
        "output": ("output.value", "llm.output_messages.*"),
        "tools": ("llm.tools.*",),
        "params": ("llm.invocation_parameters",),
        "provider": ("llm.provider", "llm.system"),
        "served_model": ("llm.model_name",),
        "finish_reason": ("llm.finish_reason",),
        "cost": ("llm.cost.total",),
        "input_tokens": ("llm.token_count.prompt",),
        "output_tokens": ("llm.token_count.completion",),
        "cache_read_tokens": ("llm.token_count.prompt_details.cache_read",),
        "cache_write_tokens": ("llm.token_count.prompt_details.cache_write",),
        "tool": ("tool.name",),
        "call_id": ("tool.id", "tool_call.id"),
        "documents": ("retrieval.documents.*",),
    },
    remedies={
        "content_off": "Have the instrumentation set input.value and output.value, and unset OPENINFERENCE_HIDE_*.",
        "scrubbed": "Unset OPENINFERENCE_HIDE_INPUTS, OPENINFERENCE_HIDE_OUTPUTS and the other OPENINFERENCE_HIDE_* "
        "variables, and the hide_* fields of TraceConfig.",
        "history_missing": "Run each turn inside openinference.instrumentation.using_session(id).",
    },
)
