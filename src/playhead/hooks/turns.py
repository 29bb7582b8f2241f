"""`function:` agents: called once for each turn."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Awaitable
from importlib import import_module
from typing import Any

from .link import tell_runner, to_json


def converse(order: dict[str, Any]) -> None:
    function = _load(order["function"])
    wanted = list(inspect.signature(function).parameters)[1:]
    history: list[dict[str, str]] = []
    loop = None
    for text in order["turns"]:
        tell_runner("turn")
        offered = {"history": list(history), **order["context"]}
        answer = function(text, **{name: offered[name] for name in wanted if name in offered})
        if isinstance(answer, Awaitable):
            import asyncio

            loop = loop or asyncio.new_event_loop()  # one for all turns, since clients bind to it
            answer = loop.run_until_complete(answer)
        said = answer if isinstance(answer, str) else "" if answer is None else to_json(answer)
        tell_runner("answer", text=said)
        history += [{"role": "user", "content": text}, {"role": "assistant", "content": said}]


def _load(target: str) -> Any:
    module, _, name = target.rpartition(":")
    if module.endswith(".py"):
        folder, module = os.path.split(os.path.abspath(module[:-3]))
        sys.path.insert(0, folder)
    try:
        found = import_module(module)
    except ModuleNotFoundError as error:
        if error.name and module.startswith(error.name):
            tell_runner("mistake", message=f"`function` names {target}, but there is no module {module}.")
        raise
    if not callable(getattr(found, name, None)):
        tell_runner("mistake", message=f"`function` names {target}, but {module} has no function {name}.")
    return getattr(found, name)
