"""What a run records about where it came from, and whether that still holds."""

import hashlib
import subprocess
from dataclasses import dataclass
from pathlib import Path

from playhead.experiment.agent import CommandAgent, FunctionAgent
from playhead.experiment.file import Experiment, load_experiment
from playhead.gate.sides import from_step
from playhead.session.errors import UsageError
from playhead.session.jsontext import Json, canonical
from playhead.session.runs import RunHeader

_NOT_BASELINES = (":/", ":(top,exclude)*.baseline.json")


@dataclass(frozen=True)
class Code:
    commit: str | None
    dirty: bool
    digest: str  # of the commit, the changes to it, and the files that name the agent


def digest(value: Json) -> str:
    return hashlib.sha256(canonical(value)).hexdigest()[:16]


def settings_of(experiment: Experiment) -> dict[str, Json]:
    """Without `concurrency` and `kubernetes`, which say only where and how fast it runs."""
    return experiment.model_dump(mode="json", exclude_unset=True, exclude={"concurrency", "kubernetes"}, by_alias=True)


def command_of(experiment: Experiment) -> list[str]:
    agent = experiment.agent
    if isinstance(agent, CommandAgent):
        return agent.command
    if isinstance(agent, FunctionAgent):
        return [agent.function]
    return [agent if isinstance(agent, str) else agent.url]


def code_of(experiment: Experiment) -> Code:
    folder = experiment.folder
    commit = _git(folder, "rev-parse", "--verify", "--quiet", "HEAD").decode().strip()
    changes = _git(folder, "diff", "--no-ext-diff", "--no-color", "HEAD", "--", *_NOT_BASELINES) if commit else b""
    content = hashlib.sha256(commit.encode() + changes)
    for word in command_of(experiment)[isinstance(experiment.agent, CommandAgent) :]:
        content.update(_read(folder / word.partition(":")[0]))
    return Code(commit or None, bool(changes), content.hexdigest()[:16])


def experiment_of(header: RunHeader, file: Path | None = None) -> Experiment:
    """Load a run's experiment again. In another checkout, it is looked for by name in the working directory."""
    if not (file or header.file):
        raise UsageError(f"Run {header.id} came from no experiment file. Name one.")
    path = file or Path(str(header.file))
    experiment = load_experiment(path if file or path.exists() else path.name)
    return from_step(experiment, header.configuration.get("live", {}).get("from_step"))


def what_moved(then: RunHeader, now: RunHeader) -> str | None:
    """What keeps the trials of these two from being trials of the same thing."""
    moved = {
        "the cohort": then.cohort.digest != now.cohort.digest,
        "the experiment's settings": then.configuration_digest != now.configuration_digest,
        "the evaluators": then.evaluators != now.evaluators,
        "the agent's code": then.code_digest != now.code_digest,
    }
    return " and ".join(name for name, differs in moved.items() if differs) or None


def _git(folder: Path, *arguments: str) -> bytes:
    try:
        return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, stdin=subprocess.DEVNULL).stdout
    except OSError:
        return b""


def _read(path: Path) -> bytes:
    """The start of a file. Most of a command's words name none."""
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as file:
            return file.read(1 << 20)
    except (OSError, ValueError):
        return b""
