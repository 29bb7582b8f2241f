"""OpenTelemetry's GenAI conventions, with the spellings that they have had. Their events are read in `events`."""

from playhead.dialects.dialect import Dialect

DIALECT = Dialect(
    name="GenAI",
    rank=40,
    prefixes=("gen_ai.",),
    kinds={
        "gen_ai.operation.name": {
            **dict.fromkeys(("chat", "generate_content", "text_completion", "chat.completions", "responses"), "model"),
            **dict.fromkeys(("chat.streaming_completions", "completion", "acompletion"), "model"),
            **dict.fromkeys(("invoke_agent", "invoke_workflow", "invoke_graph", "invoke_swarm"), "agent"),
            **dict.fromkeys(("embeddings", "create_agent", "agent_step", "execute_event_loop_cycle"), "other"),
            "execute_tool": "tool",
            "retrieval": "retriever",
        }
    },
    fields={
        "conversation": ("gen_ai.conversation.id", "session.id", "gen_ai.session.id", "gen_ai.thread.id"),
        "user": ("user.id", "enduser.id"),
        "agent": ("gen_ai.agent.name", "gen_ai.workflow.name"),
        "error_type": ("error.type",),
        "error": ("error.message",),
        "input": (
            *("gen_ai.tool.call.arguments", "gen_ai.input.messages", "gen_ai.retrieval.query.text"),
            *("gen_ai.prompt", "gen_ai.prompt.*", "gen_ai.tool.input", "gen_ai.request.messages"),
        ),
        "output": (
            *("gen_ai.tool.call.result", "gen_ai.output.messages"),
            *("gen_ai.completion", "gen_ai.completion.*", "gen_ai.tool.output"),
        ),
        "model": ("gen_ai.request.model",),
        "system": ("gen_ai.system_instructions",),
        "tools": ("gen_ai.tool.definitions", "gen_ai.request.tools", "gen_ai.request.available_tools"),
        "params": ("gen_ai.request.*",),
        "provider": ("gen_ai.provider.name", "gen_ai.system"),
        "served_model": ("gen_ai.response.model",),
        "response_id": ("gen_ai.response.id",),
        "finish_reason": ("gen_ai.response.finish_reasons", "gen_ai.response.finish_reason"),
        "cost": ("gen_ai.usage.cost", "gen_ai.cost.total_cost"),
        "input_tokens": ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"),
        "output_tokens": ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"),
        "cache_read_tokens": ("gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens"),
        "cache_write_tokens": (
            *("gen_ai.usage.cache_write.input_tokens", "gen_ai.usage.cache_creation.input_tokens"),
            *("gen_ai.usage.cache_write_input_tokens", "gen_ai.usage.cache_creation_input_tokens"),
        ),
        "tool": ("gen_ai.tool.name",),
        "call_id": ("gen_ai.tool.call.id",),
        "documents": ("gen_ai.retrieval.documents",),
    },
    remedies={
        "content_off": "Set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY. Older instrumentations also "
        "need OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental. If content is sent as log events, export "
        "logs to Playhead too.",
        "history_missing": "Set gen_ai.conversation.id on a span of each turn.",
    },
)
