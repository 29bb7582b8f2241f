"""Evaluators turn a session into scores.

`contract` is what an evaluator's author sees, and `panel` what a caller sees. Built-ins run in this process, and
users' functions in the processes of a `pool`, where they can be stopped and can disturb nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from playhead.evaluate.contract import Abstain, Result, ScoredCase, evaluator

if TYPE_CHECKING:
    from playhead.evaluate.panel import Panel, load_panel

__all__ = ["Abstain", "Panel", "Result", "ScoredCase", "evaluator", "load_panel"]


def __getattr__(name: str) -> object:
    """Workers import this package too, and start sooner without the panel."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.panel"), name)
