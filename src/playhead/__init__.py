"""Replay production sessions against your real agent, with no tool run, and see what a change broke."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from playhead.api import Playhead
    from playhead.evaluate.contract import Abstain, Result, ScoredCase, evaluator
    from playhead.session.errors import PlayheadError
    from playhead.session.model import Session
    from playhead.session.runs import Run
    from playhead.session.summary import SessionFilter

__all__ = [
    "Abstain",
    "Playhead",
    "PlayheadError",
    "Result",
    "Run",
    "ScoredCase",
    "Session",
    "SessionFilter",
    "evaluator",
]
_HOMES = {
    "Playhead": "api",
    "PlayheadError": "session.errors",
    "Run": "session.runs",
    "Session": "session.model",
    "SessionFilter": "session.summary",
}


def __getattr__(name: str) -> object:
    """Nothing loads until it is used, which keeps the command line and evaluators' processes quick to start."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"playhead.{_HOMES.get(name, 'evaluate.contract')}"), name)
