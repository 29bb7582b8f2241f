"""The promoted baseline: a JSON file for the repository, with no id, time or order that changes from run to run."""

import json
from pathlib import Path

import msgspec
from msgspec import Struct

from playhead.experiment.file import DEFAULT_FILE, Experiment
from playhead.gate.samples import Sample
from playhead.session.errors import PlayheadError, UsageError
from playhead.session.runs import CohortRef
from playhead.session.scores import Score

FORMAT = 1
PROMOTED_TRIALS = 10  # with fewer, a case that the baseline failed twice by chance could die unconvicted
MAX_BYTES = 256 << 20


class PromotedCase(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    digest: str
    fixed: Sample | None = None  # with recorded model answers, or none
    live: Sample | None = None
    fingerprints: list[str] = []  # of the real requests that the recording's answers were served to


class Baseline(Struct, kw_only=True, forbid_unknown_fields=True):
    format: int
    id: str = ""  # a digest of the rest, apart from `replaces`
    replaces: str | None = None
    commit: str | None = None
    dirty: bool = False
    configuration: str = ""  # a digest
    cohort: CohortRef
    evaluators: dict[str, str] = {}
    prompts: list[list[str]] = []  # each system prompt, line by line
    summaries: list[Score] = []
    cases: dict[str, PromotedCase]


def baseline_path(experiment: Experiment) -> Path:
    name = experiment.gate.baseline_file or f"{Path(experiment.file or DEFAULT_FILE).stem}.baseline.json"
    return experiment.folder / name


def find_baseline(experiment: Experiment) -> Baseline | None:
    path = baseline_path(experiment)
    return read_baseline(path) if path.exists() else None


def read_baseline(path: Path) -> Baseline:
    remedy = "Restore it from version control, or delete it and promote a run."
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path} is over 256 MiB, the limit for a baseline. Check that it is the right file.")
        content = json.loads(path.read_bytes())
        if isinstance(content, dict) and isinstance(content.get("format"), int) and content["format"] > FORMAT:
            raise UsageError(f"{path} was written by a newer Playhead. Upgrade to read it.")
        return msgspec.convert(content, Baseline)
    except OSError as error:
        raise UsageError(f"Can't read the baseline {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not a baseline: {error}. {remedy}") from None


def write_baseline(path: Path, baseline: Baseline) -> None:
    draft = path.with_name(f".{path.name}.new")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(baseline)) + b"\n")
        draft.replace(path)
    except OSError as error:
        raise PlayheadError(f"Can't write the baseline {path}: {error.strerror}.") from None
