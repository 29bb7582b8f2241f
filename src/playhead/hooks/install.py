"""Switching the hooks on in this interpreter."""

from __future__ import annotations

import os
import pkgutil
from importlib import import_module

from . import audit, frameworks, functions
from .link import settings


def install() -> None:
    if "PLAYHEAD_HOOKS" not in os.environ:
        return
    audit.install()
    for found in pkgutil.iter_modules(frameworks.__path__):
        if found.name not in settings["disable"]:
            import_module(f"{frameworks.__name__}.{found.name}")
    for tool, target in settings["functions"].items():
        functions.watch(tool, target)
