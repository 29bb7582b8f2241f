"""Importing an agent's libraries once, ahead of its cases, where that can't change what they do."""

from __future__ import annotations

import gc
import os
import site
import sys
import sysconfig
import threading
from contextlib import suppress
from importlib import import_module
from typing import Any

from .patching import import_order

_LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())


def what_was_used(environment: dict[str, str], argv_module: str | None) -> dict[str, list[str]]:
    """After a case: the libraries that it imported, in order, and the variables that it changed."""
    own = (argv_module or "").partition(".")[0]
    files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in list(sys.modules.items())}
    libraries = {name for name, file in files.items() if isinstance(file, str) and file.startswith(_LIBRARY_FOLDERS)}
    shadowing = {name.partition(".")[0] for name in files.keys() - libraries if files[name]}
    return {
        "modules": [name for name in list(import_order) if name in libraries and name.partition(".")[0] != own],
        "own": sorted(shadowing - {"playhead_hooks", "sitecustomize", "__main__", "__mp_main__"}),
        "changed": [name for name in {*environment, *os.environ} if environment.get(name) != os.environ.get(name)],
    }


def warm(used: dict[str, list[str]]) -> str | None:
    """Return why this process must not be forked from, if the imports left it so."""
    descriptors, before, read = len(os.listdir("/dev/fd")), dict(os.environ), set()
    kind: Any = type(os.environ)
    get = kind.__getitem__
    kind.__getitem__ = lambda self, name: (read.add(name), get(self, name))[1]  # type: ignore[func-returns-value]
    gc.disable()
    try:
        for name in used["modules"]:
            with suppress(Exception):  # the case will import it itself, and meet the same error if it is one
                import_module(name)
    finally:
        kind.__getitem__ = get
    gc.freeze()
    gc.enable()
    set_by_libraries = {name for name in os.environ if before.get(name) != os.environ[name]}
    if late := read & (set(used["changed"]) - set_by_libraries):
        return f"the agent sets {min(late)}, which a library reads as it is imported"
    if clash := sys.modules.keys() & used["own"]:
        return f"a library imports {min(clash)}, which the agent has its own copy of"
    if threading.active_count() > 1:
        return "a library starts a thread as it is imported"
    return "a library opens a file or a socket as it is imported" if len(os.listdir("/dev/fd")) > descriptors else None
