"""Functions that the experiment names under `hooks.functions`."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import Any

from .asking import Answer, running
from .link import sidecar, tell_runner
from .patching import around, on_import


def watch(tool: str, target: str) -> None:
    module_name, _, path = target.partition(":")
    *owners, name = path.split(".")

    @on_import(module_name)
    def patch(module: Any) -> None:
        owner = module
        for step in owners:
            owner = getattr(owner, step, None)
        if not hasattr(owner, name):
            _give_up(f"`hooks.functions` names {target}, but {module_name} has no {path}.")
        if not hasattr(getattr(owner, name), "invoke"):  # LangChain's own objects are hooked as they are
            _hook(tool, owner, name)
            if sidecar["url"]:
                tell_runner("hooked", tool=tool)

    script = os.path.splitext(os.path.basename(sys.argv[0] if sys.argv else ""))[0]
    if script == module_name:
        refuse_in_script(target)


def refuse_in_script(target: str) -> None:
    _give_up(f"`hooks.functions` names {target}, which is in the script itself. Move it to a module that it imports.")


def _give_up(message: str) -> None:
    """The real function would run otherwise."""
    try:
        tell_runner("mistake", message=message)
    finally:
        os._exit(70)


def _hook(tool: str, owner: Any, name: str) -> None:
    import inspect

    original = getattr(owner, name)
    signature = inspect.signature(original)
    defaults = {key: each.default for key, each in signature.parameters.items() if each.default is not each.empty}
    spread = [key for key, each in signature.parameters.items() if each.kind is each.VAR_KEYWORD]
    is_unbound = isinstance(vars(owner).get(name), (staticmethod, classmethod))

    def ask(arguments: Any, options: Any) -> Answer:
        given = dict(signature.bind(*arguments, **options).arguments)
        given.pop("self", None)
        for key in spread:
            given.update(given.pop(key, {}))
        return Answer(tool, given, defaults=defaults)

    def plain(real: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        if running.get() == tool:
            return real(*arguments, **options)
        answer = ask(arguments, options)
        return answer.run(lambda: real(*arguments, **options)) if answer.runs else answer.result()

    async def awaited(real: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        if running.get() == tool:
            return await real(*arguments, **options)
        answer = ask(arguments, options)
        return await answer.arun(lambda: real(*arguments, **options)) if answer.runs else answer.result()

    around(owner, name)(awaited if inspect.iscoroutinefunction(original) else plain)
    if is_unbound:
        setattr(owner, name, staticmethod(getattr(owner, name)))
