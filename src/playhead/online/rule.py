"""One entry under `online` in the server's settings."""

import hashlib
from typing import Literal

from pydantic import Field

from playhead.experiment.evaluators import EvaluatorSpec
from playhead.experiment.section import Section
from playhead.session.summary import SessionFilter


class Filter(Section):
    agent: str | None = None
    tool: str | None = None
    model: str | None = None
    status: Literal["ok", "error"] | None = None
    tag: str | None = None
    text: str | None = None


class Rule(Section):
    name: str = Field(pattern=r"^\w[\w.-]{0,99}$")
    filter: Filter = Field(default_factory=Filter)
    sample: float = Field(1, gt=0, le=1)
    quiet_seconds: float = Field(30, ge=0)  # with no new span, after which a session counts as finished
    evaluators: list[EvaluatorSpec] = []
    when: Literal["failed", "always"] = "failed"  # with no evaluators, always
    tag: str | None = None
    cohort: str | None = None
    review: str | None = None
    webhook: str | None = Field(None, pattern=r"^https?://")

    @property
    def where(self) -> SessionFilter:
        return SessionFilter(**self.filter.model_dump())

    def samples(self, session_id: str) -> bool:
        """Every replica draws the same sessions."""
        return int.from_bytes(hashlib.sha256(f"{self.name}:{session_id}".encode()).digest()[:6]) < self.sample * 2**48
