"""LangChain and LangGraph. A tool's body is swapped on a copy of it, so that its callbacks still fire.

Only the tools of a ToolNode are claimed: code that takes a model's calls itself may never go through `BaseTool.run`.
"""

from __future__ import annotations

import copy
import functools
import json
import sys
from typing import Any

from ..asking import Answer, claim, decline
from ..patching import around, on_import

_kinds: dict[str, str] = {}
_hooked_classes: list[type] = []


@on_import("langchain_core.tools.base")
def _patch_tools(module: Any) -> None:
    @around(module.BaseTool, "run")
    def run(real: Any, self: Any, tool_input: Any, *rest: Any, **options: Any) -> Any:
        with _Call(self, tool_input, options.get("tool_call_id")) as stand_in:
            return real(stand_in, tool_input, *rest, **options)

    @around(module.BaseTool, "arun")
    async def arun(real: Any, self: Any, tool_input: Any, *rest: Any, **options: Any) -> Any:
        with _Call(self, tool_input, options.get("tool_call_id")) as stand_in:
            return await real(stand_in, tool_input, *rest, **options)

    _hooked_classes.append(module.BaseTool)


class _Call:
    def __init__(self, tool: Any, given: Any, call_id: str | None) -> None:
        self._tool, self._given, self._call_id, self._asked = tool, given, call_id, False

    def __enter__(self) -> Any:
        tool = self._tool

        @functools.wraps(tool._run)
        def run(*arguments: Any, **options: Any) -> Any:
            answer = self._ask()
            return answer.run(lambda: tool._run(*arguments, **options)) if answer.runs else self._serve(answer)

        @functools.wraps(tool._arun)
        async def arun(*arguments: Any, **options: Any) -> Any:
            answer = self._ask()
            return await answer.arun(lambda: tool._arun(*arguments, **options)) if answer.runs else self._serve(answer)

        return _with_methods(tool, _run=run, _arun=arun)

    def __exit__(self, *_: object) -> None:
        if not self._asked:
            decline(self._tool.name, self._call_id, "its arguments are not valid")

    def _ask(self) -> Answer:
        self._asked, tool, given = True, self._tool, self._given
        arguments = tool._filter_injected_args(given) if isinstance(given, dict) else dict(zip(tool.args, [given]))
        return Answer(tool.name, arguments, self._call_id)

    def _serve(self, answer: Answer) -> Any:
        content = answer.result(_serialise if self._call_id else None)
        return (content, None) if self._tool.response_format == "content_and_artifact" else content


def _with_methods(original: Any, **methods: Any) -> Any:
    stand_in = copy.copy(original)
    vars(stand_in).update(methods)
    return stand_in


def _serialise(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@on_import("langchain_core.retrievers")
def _patch_retrievers(module: Any) -> None:
    def documents(answer: Answer) -> list[Any]:
        return [sys.modules["langchain_core.documents.base"].Document(**found) for found in answer.result()]

    def stand_in(retriever: Any, config: Any) -> Any:
        name = (config or {}).get("run_name") or retriever.get_name()

        def get(query: str, **options: Any) -> Any:
            answer, real = Answer(name, {"query": query}), retriever._get_relevant_documents
            return answer.run(lambda: real(query, **options)) if answer.runs else documents(answer)

        async def aget(query: str, **options: Any) -> Any:
            answer, real = Answer(name, {"query": query}), retriever._aget_relevant_documents
            return await answer.arun(lambda: real(query, **options)) if answer.runs else documents(answer)

        return _with_methods(retriever, _get_relevant_documents=get, _aget_relevant_documents=aget)

    @around(module.BaseRetriever, "invoke")
    def invoke(real: Any, self: Any, input: str, config: Any = None, **options: Any) -> Any:
        return real(stand_in(self, config), input, config, **options)

    @around(module.BaseRetriever, "ainvoke")
    async def ainvoke(real: Any, self: Any, input: str, config: Any = None, **options: Any) -> Any:
        return await real(stand_in(self, config), input, config, **options)


@on_import("langgraph.prebuilt.tool_node")
def _patch_tool_nodes(module: Any) -> None:
    @around(module.ToolNode, "__init__")
    def register(real: Any, self: Any, *arguments: Any, **options: Any) -> None:
        real(self, *arguments, **options)
        for name, tool in self.tools_by_name.items():
            _kinds[name] = "hooked" if _takes_the_hook(tool) and _kinds.get(name) != "unhooked" else "unhooked"


def _takes_the_hook(tool: Any) -> bool:
    """A tool that returns a Command steers the graph, which a recorded result can't do."""
    ways_in = (getattr(type(tool), name) for name in ("invoke", "ainvoke", "run", "arun"))
    body = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool._run
    steers = "Command" in str(getattr(body, "__annotations__", {}).get("return"))
    is_plain = all(method.__module__.startswith("langchain_core.") for method in ways_in)
    return isinstance(tool, tuple(_hooked_classes)) and is_plain and not steers


@on_import("langchain.agents.structured_output")
def _patch_structured_output(module: Any) -> None:
    @around(module.OutputToolBinding, "__init__")
    def register(real: Any, self: Any, *arguments: Any, **options: Any) -> None:
        real(self, *arguments, **options)
        _kinds.setdefault(self.tool.name, "control_flow")


@on_import("langchain_core.language_models.chat_models")
def _patch_models(module: Any) -> None:
    def claiming(real: Any, *arguments: Any, **options: Any) -> Any:
        tools = [tool.get("function", tool) for tool in options.get("tools") or () if isinstance(tool, dict)]
        claim({tool["name"]: _kinds.get(tool["name"], "unhooked") for tool in tools if "name" in tool})
        return real(*arguments, **options)

    for name in ("generate_prompt", "agenerate_prompt", "stream", "astream"):
        around(module.BaseChatModel, name)(claiming)
