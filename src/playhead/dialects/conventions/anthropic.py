"""The spans that the Anthropic SDK makes by itself."""

from playhead.dialects.dialect import Dialect

DIALECT = Dialect(
    name="Anthropic SDK",
    prefixes=("anthropic.",),
    scopes=("com.anthropic.sdk",),
    fields={
        "output": ("anthropic.tool_result.content",),
        "finish_reason": ("anthropic.message.stop_reason",),
        "cut": ("anthropic.content.truncated",),
    },
    remedies={"content_off": "Set ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE=content."},
)
