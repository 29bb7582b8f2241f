"""The `gate` and `variants` sections."""

from typing import Literal, Self

from pydantic import Field, model_validator

from playhead.experiment.agent import Agent
from playhead.experiment.model import Override
from playhead.experiment.section import Section
from playhead.session.runs import Rules

_DEFAULTS = Rules()


class Gate(Section):
    trials: int = Field(_DEFAULTS.trials, ge=1, le=100)
    max_trials: int = Field(_DEFAULTS.max_trials, ge=12, le=100)
    false_alarms: float = Field(_DEFAULTS.false_alarms, gt=0, le=0.2)
    baseline_file: str | None = None

    @model_validator(mode="after")
    def _leaves_room(self) -> Self:
        if self.trials > self.max_trials:
            raise ValueError(f"`trials` exceeds `max_trials` ({self.max_trials}). Raise `max_trials` too")
        return self

    @property
    def rules(self) -> Rules:
        return Rules(trials=self.trials, max_trials=self.max_trials, false_alarms=self.false_alarms)


class Variant(Section):
    agent: Agent | Literal["recorded"] | None = None
    override: Override | None = None
