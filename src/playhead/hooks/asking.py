"""Asking the sidecar instead of running a tool."""

from __future__ import annotations

import ast
import builtins
import json
import sys
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from .link import rpc, to_json

running: ContextVar[str | None] = ContextVar("running", default=None)  # the real tool that was given leave to run


class BlockedError(RuntimeError):
    """Playhead has no result for this call, and did not run the tool."""


def claim(kinds: Mapping[str, str]) -> None:
    """Say of each tool in the coming model request whether it is "hooked", "control_flow" or "unhooked"."""
    if kinds:
        rpc("Claim", **{kind: [name for name in kinds if kinds[name] == kind] for kind in set(kinds.values())})


def decline(tool: str, call_id: str | None, reason: str) -> None:
    rpc("Decline", tool=tool, call_id=call_id or "", reason=reason)


class Answer:
    def __init__(self, tool: str, arguments: Any, call_id: str | None = None, defaults: Any = None) -> None:
        given = arguments if isinstance(arguments, str) else to_json(arguments)
        said = rpc(
            "CallTool", tool=tool, arguments_json=given, call_id=call_id or "", defaults_json=to_json(defaults or {})
        )
        self.tool = tool
        self.runs = said["action"] == "ACTION_RUN"
        self.failed = said["action"] == "ACTION_RAISE"
        self.text: str | None = said.get("text")
        self.error: str = said["error"]
        self.error_type: str = said["error_type"]
        self._said = said

    def result(self, serialise: Callable[[Any], str] | None = None) -> Any:
        """Raise a recorded failure. Where `serialise` would not give the model the recorded text, give that text."""
        if self.failed:
            raise self._exception()
        if self._said["action"] != "ACTION_SERVE":
            raise BlockedError(self.error)
        value, text = json.loads(self._said["result_json"]), self.text
        respelt = serialise and text is not None and serialise(value) != text and _spells(text, value)
        return text if respelt else value

    def run(self, real: Callable[[], Any]) -> Any:
        token = running.set(self.tool)
        try:
            return self._report(real())
        except Exception as error:
            self._report_failure(error)
            raise
        finally:
            running.reset(token)

    async def arun(self, real: Callable[[], Awaitable[Any]]) -> Any:
        token = running.set(self.tool)
        try:
            return self._report(await real())
        except Exception as error:
            self._report_failure(error)
            raise
        finally:
            running.reset(token)

    def _report(self, result: Any) -> Any:
        rpc("ReportResult", ticket=self._said["ticket"], result_json=to_json(result))
        return result

    def _report_failure(self, error: Exception) -> None:
        rpc("ReportResult", ticket=self._said["ticket"], error=str(error), error_type=type(error).__name__)

    def _exception(self) -> Exception:
        """Of the recorded class, so that the agent's own handlers catch it. Nothing is imported for that."""
        module, _, name = self.error_type.rpartition(".")
        homes = [sys.modules.get(module)] if module else [builtins, *list(sys.modules.values())]
        kinds = (getattr(home, "__dict__", {}).get(name) for home in homes)
        base = next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Exception)), Exception)
        members = {"__init__": BaseException.__init__, "__str__": BaseException.__str__, "message": self.error}
        try:
            made: Exception = type(name or "ToolError", (base,), members)(self.error)
        except TypeError:  # a class that can't be subclassed
            made = type(name, (Exception,), members)(self.error)
        return made


def _spells(text: str, value: Any) -> bool:
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            return bool(parse(text) == value)
    return False
