"""The whole experiment."""

from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from playhead.experiment.agent import Agent, Hooks, Network
from playhead.experiment.evaluators import EvaluatorSpec
from playhead.experiment.gate import Gate, Variant
from playhead.experiment.kubernetes import Kubernetes
from playhead.experiment.mistakes import explain
from playhead.experiment.model import Live, Override, Prompt
from playhead.experiment.section import Section
from playhead.experiment.tools import ToolRule
from playhead.experiment.wire import Wire
from playhead.experiment.yaml_file import read_yaml
from playhead.session.errors import UsageError
from playhead.session.jsontext import Json

DEFAULT_FILE = "playhead.yaml"


class Experiment(Section):
    cohort: str
    split: str | None = None
    agent: Agent | Literal["recorded"]
    baseline: Agent | Literal["recorded"] | None = None
    override: Override = Field(default_factory=Override)
    variants: dict[str, Variant] = {}
    model: Literal["auto", "recorded", "live"] = "auto"
    prompt: Prompt = Field(default_factory=Prompt)
    live: Live = Field(default_factory=Live)
    tools: dict[str, ToolRule] = {}
    wire: Wire = Field(default_factory=Wire)
    hooks: Hooks = Field(default_factory=Hooks)
    network: Network | Literal["open"] = Field(default_factory=Network)
    mask: list[str] = []
    evaluators: list[EvaluatorSpec] = []
    gate: Gate = Field(default_factory=Gate)
    kubernetes: Kubernetes | None = None
    timeout: float = Field(120, gt=0)
    concurrency: int | None = Field(None, ge=1)
    folder: Path = Field(default_factory=Path.cwd, exclude=True)  # paths are relative to it, and the agent starts in it
    file: Path | None = Field(None, exclude=True)


def load_experiment(path: str | Path = DEFAULT_FILE) -> Experiment:
    path = Path(path)
    settings = read_yaml(path)
    if not isinstance(settings, dict):
        raise UsageError(f"{path} holds no settings. An experiment needs at least `cohort:` and `agent:`.")
    return parse_experiment(settings, path)


def parse_experiment(settings: dict[str, Json], file: Path | None = None) -> Experiment:
    """`file` is where the settings were written. Without it, paths are relative to the working directory."""
    source = str(file or "The experiment")
    place = {"folder": file.absolute().parent if file else Path.cwd(), "file": file and file.absolute()}
    if clash := sorted(place.keys() & settings.keys()):
        raise UsageError(f"{source}: `{clash[0]}` is not a setting. Paths are relative to the experiment's file.")
    # A section whose lines are all commented out reads as null.
    settings = {key: value for key, value in settings.items() if value is not None}
    try:
        return Experiment.model_validate(settings | place)
    except ValidationError as error:
        first, *others = explain(error, Experiment, settings)
        raise UsageError(f"{source}:" + "\n  ".join(["", first, *others] if others else [f" {first}"])) from None
