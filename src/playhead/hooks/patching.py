"""Patching a module just after the agent imports it."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from typing import Any

Patch = Callable[[Any], None]
_patches: dict[str, list[Patch]] = {}
import_order: dict[str, None] = {}  # by when each import began; `sys.modules` is by when it ended


def on_import(*modules: str) -> Callable[[Patch], Patch]:
    """A patch that no longer fits its framework is left out. Its tools then go unclaimed, which is safe."""

    def register(patch: Patch) -> Patch:
        for module in modules:
            _patches.setdefault(module, []).append(patch)
            if module in sys.modules:
                _apply(patch, sys.modules[module])
        return patch

    return register


def around(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replace a function with one that is given the original as its first argument."""
    original = getattr(owner, name)

    def replace(wrapper: Callable[..., Any]) -> None:
        @functools.wraps(original)
        def plain(*arguments: Any, **options: Any) -> Any:
            return wrapper(original, *arguments, **options)

        @functools.wraps(original)
        async def awaited(*arguments: Any, **options: Any) -> Any:
            return await wrapper(original, *arguments, **options)

        import inspect

        setattr(owner, name, awaited if inspect.iscoroutinefunction(wrapper) else plain)

    return replace


def _apply(patch: Patch, module: Any) -> None:
    try:
        patch(module)
    except AttributeError as error:
        print(f"Playhead's hook does not fit this version of {module.__name__}: {error}", file=sys.stderr)


class _Loader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        for patch in _patches.get(module.__name__, ()):
            _apply(patch, module)


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        import_order.setdefault(name)
        if name not in _patches:
            return None
        specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec: Any = next(filter(None, specs), None)
        if spec and spec.loader:
            spec.loader = _Loader(spec.loader)
        return spec  # type: ignore[no-any-return]


sys.meta_path.insert(0, _Finder())
