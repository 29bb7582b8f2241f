"""The OpenAI Agents SDK."""

from __future__ import annotations

import copy
from typing import Any

from ..asking import Answer, claim
from ..patching import around, on_import

_hooked_invokers: list[type] = []


@on_import("agents.tool")
def _patch_tools(module: Any) -> None:
    @around(module._FailureHandlingFunctionToolInvoker, "__call__")
    async def invoke(real: Any, self: Any, context: Any, arguments: str) -> Any:
        if getattr(self._function_tool, "_is_agent_tool", False):
            return await real(self, context, arguments)

        async def body(*given: Any) -> Any:
            answer = Answer(self._function_tool.name, arguments, getattr(context, "tool_call_id", None))
            if answer.runs:
                return await answer.arun(lambda: self._invoke_tool_impl(*given))
            # The SDK keeps the exception out of its spans, so only what the model read is known.
            return answer.text if answer.failed and answer.text else answer.result(str)

        stand_in = copy.copy(self)
        stand_in._invoke_tool_impl = body
        return await real(stand_in, context, arguments)

    _hooked_invokers.append(module._FailureHandlingFunctionToolInvoker)


@on_import(
    "agents.models.openai_responses", "agents.models.openai_chatcompletions", "agents.extensions.models.litellm_model"
)
def _patch_models(module: Any) -> None:
    import inspect

    def claiming(real: Any, *arguments: Any, **options: Any) -> Any:
        given = inspect.signature(real).bind(*arguments, **options).arguments
        handoffs = {handoff.tool_name: "control_flow" for handoff in given["handoffs"]}
        claim(handoffs | {tool.name: _kind(tool) for tool in given["tools"]})
        return real(*arguments, **options)

    for model in [each for each in vars(module).values() if getattr(each, "__module__", None) == module.__name__]:
        for name in {"get_response", "stream_response"} & getattr(model, "__dict__", {}).keys():
            around(model, name)(claiming)


def _kind(tool: Any) -> str:
    """An approval or a guardrail could turn a call down without a word to the sidecar."""
    if getattr(tool, "_is_agent_tool", False):
        return "control_flow"
    is_guarded = getattr(tool, "needs_approval", False) or getattr(tool, "tool_input_guardrails", None)
    return (
        "hooked" if type(getattr(tool, "on_invoke_tool", None)) in _hooked_invokers and not is_guarded else "unhooked"
    )
