"""The official MCP client. Connecting and listing still need a server."""

from __future__ import annotations

import json
from typing import Any

from ..asking import Answer, running
from ..patching import around, on_import


@on_import("mcp.client.session")
def _patch(module: Any) -> None:
    @around(module.ClientSession, "call_tool")
    async def call_tool(real: Any, self: Any, name: str, arguments: Any = None, *rest: Any, **options: Any) -> Any:
        if (running.get() or "").endswith(name):  # a framework's hook has already asked
            return await real(self, name, arguments, *rest, **options)
        answer = Answer(name, arguments or {})
        if answer.runs:
            return await answer.arun(lambda: real(self, name, arguments, *rest, **options))
        return module.types.CallToolResult.model_validate(_as_result(answer))


def _as_result(answer: Answer) -> dict[str, Any]:
    if answer.failed:
        return {"content": [{"type": "text", "text": answer.error}], "isError": True}
    value = answer.result()
    if isinstance(value, dict) and "isError" in value and "content" in value:
        return value
    text = answer.text or (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    structured = value if isinstance(value, dict) else {"result": value}
    return {"content": [{"type": "text", "text": text}], "structuredContent": structured}
