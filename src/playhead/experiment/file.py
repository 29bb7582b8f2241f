"""The whole experiment."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from playhead.experiment.agent import Agent, Hooks, Network
from playhead.experiment.evaluators import EvaluatorSpec
from playhead.experiment.model import Live, Override, Prompt
from playhead.experiment.section import Section
from playhead.experiment.tools import ToolRule
from playhead.experiment.wire import Wire


class Experiment(Section):
    cohort: str
    agent: Agent | Literal["recorded"]
    override: Override = Field(default_factory=Override)
    model: Literal["auto", "recorded", "live"] = "auto"
    prompt: Prompt = Field(default_factory=Prompt)
    live: Live = Field(default_factory=Live)
    tools: dict[str, ToolRule] = {}
    wire: Wire = Field(default_factory=Wire)
    hooks: Hooks = Field(default_factory=Hooks)
    network: Network | Literal["open"] = Field(default_factory=Network)
    mask: list[str] = []
    evaluators: list[EvaluatorSpec] = []
    timeout: float = Field(120, gt=0)
    concurrency: int | None = Field(None, ge=1)
    folder: Path = Field(default_factory=Path.cwd, exclude=True)  # paths are relative to it, and the agent starts in it
