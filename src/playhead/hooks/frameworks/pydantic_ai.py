"""PydanticAI. The toolset is swapped inside `_raw_execute`, so that the framework still converts failures."""

from __future__ import annotations

import copy
import json
from typing import Any

from ..asking import Answer, claim, decline
from ..patching import around, on_import

_RETRY_ADVICE = "\n\nFix the errors and try again."


@on_import("pydantic_ai.tool_manager")
def _patch(module: Any) -> None:
    manager = module.ToolManager

    @around(manager, "_raw_execute")
    async def execute(real: Any, self: Any, validated: Any, **options: Any) -> Any:
        stand_in = copy.copy(self)
        stand_in.toolset = _Toolset(self.toolset, validated.call, module)
        return await real(stand_in, validated, **options)

    @around(manager, "validate_tool_call")
    async def validate(real: Any, self: Any, call: Any, **options: Any) -> Any:
        validated = await real(self, call, **options)
        if not validated.args_valid:
            decline(call.tool_name, call.tool_call_id, "its arguments are not valid")
        return validated

    @around(manager, "for_run_step")
    async def for_run_step(real: Any, self: Any, context: Any) -> Any:
        stepped = await real(self, context)
        if stepped is not self:
            claim({name: _kind(name, tool) for name, tool in (stepped.tools or {}).items()})
        return stepped


def _kind(name: str, tool: Any) -> str:
    if tool.tool_def.kind == "function":
        return "hooked"
    processor = getattr(tool.toolset, "processors", {}).get(name)
    is_plain_output = tool.tool_def.kind == "output" and getattr(processor, "_function_schema", True) is None
    return "control_flow" if is_plain_output else "unhooked"


class _Toolset:
    def __init__(self, real: Any, call: Any, module: Any) -> None:
        self._real, self._call, self._module = real, call, module

    async def call_tool(self, name: str, *rest: Any) -> Any:
        answer = Answer(name, self._call.args_as_dict(), self._call.tool_call_id)
        if answer.runs:
            return await answer.arun(lambda: self._real.call_tool(name, *rest))
        if answer.failed and answer.error_type.endswith(("ModelRetry", "ToolRetryError")):
            raise self._module.ModelRetry(answer.error.removesuffix(_RETRY_ADVICE))
        if answer.failed and (not answer.error_type or "ToolFailed" in answer.error_type):
            raise self._module.ToolFailed(answer.error)
        return answer.result(_serialise)


def _serialise(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
