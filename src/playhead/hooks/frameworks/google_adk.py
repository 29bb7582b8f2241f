"""Google's Agent Development Kit."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any

from ..asking import Answer, claim
from ..patching import around, on_import

_STEERING = ("agent_tool", "transfer_to_agent_tool", "set_model_response_tool", "exit_loop_tool")
_hooked: list[Any] = []


@on_import("google.adk.flows.llm_flows.tools._caller")
def _patch_tools(module: Any) -> None:
    @around(module, "_call_tool_async")
    async def call(real: Any, tool: Any, args: Any, tool_context: Any) -> Any:
        if _steers(tool):
            return await real(tool, args, tool_context)
        answer = Answer(tool.name, args, tool_context.function_call_id)
        if answer.runs:
            return await answer.arun(lambda: real(tool, args, tool_context))
        # An exception that a callback handled leaves only the callback's result in the spans.
        if answer.failed and answer.text:
            with suppress(ValueError):
                return json.loads(answer.text)
        return answer.result()

    _hooked.append(module)


@on_import("google.adk.flows.llm_flows.base_llm_flow")
def _patch_models(module: Any) -> None:
    @around(module.BaseLlmFlow, "_call_llm_async")
    def claiming(real: Any, self: Any, context: Any, llm_request: Any, *rest: Any, **options: Any) -> Any:
        usual = "hooked" if _hooked else "unhooked"
        claim({name: "control_flow" if _steers(tool) else usual for name, tool in llm_request.tools_dict.items()})
        return real(self, context, llm_request, *rest, **options)


def _steers(tool: Any) -> bool:
    homes = (type(tool).__module__, getattr(getattr(tool, "func", None), "__module__", None))
    return any(f"google.adk.tools.{name}" in homes for name in _STEERING)
