"""`pytest playhead.yaml`: one item for each case, and one for the verdict on the whole.

An experiment may spend money, so it is collected only where it is named, or with --playhead.
"""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from playhead.session.runs import Run


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--playhead", action="store_true", help="Collect every *playhead*.yaml as an experiment.")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    is_experiment = file_path.suffix in (".yaml", ".yml") and "playhead" in file_path.stem
    if is_experiment and (parent.session.isinitpath(file_path) or parent.config.getoption("playhead")):
        return ExperimentFile.from_parent(parent, path=file_path)
    return None


class ExperimentFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from playhead.api import Playhead
        from playhead.experiment.file import load_experiment
        from playhead.gate.inputs import load_cohort
        from playhead.gate.sides import variant_names
        from playhead.session.errors import PlayheadError

        try:
            with Playhead() as playhead:
                experiment = load_experiment(self.path)
                cases = [case.id for case in load_cohort(experiment, playhead.store).cases]
        except PlayheadError as error:
            raise self.CollectError(str(error)) from None
        for variant in variant_names(experiment):
            for case in [*cases, None]:
                name = (case or "verdict") + (f"[{variant}]" if variant else "")
                yield CaseItem.from_parent(self, name=name, variant=variant, case=case)

    @cached_property
    def runs(self) -> "dict[str | None, Run] | str":
        """The cases are judged together, so the first item runs them all. A text says why that could not be done."""
        from playhead.api import Playhead
        from playhead.session.errors import PlayheadError

        try:
            with Playhead() as playhead:
                return {run.header.variant: run for run in playhead.run_all(self.path)}
        except PlayheadError as error:
            return str(error)


class CaseItem(pytest.Item):
    def __init__(self, *, variant: str | None, case: str | None, **options: Any) -> None:
        super().__init__(**options)
        self._variant, self._case = variant, case

    def runtest(self) -> None:
        assert isinstance(self.parent, ExperimentFile)
        if isinstance(runs := self.parent.runs, str):
            pytest.fail(runs, pytrace=False)
        run = runs[self._variant]
        case = next((case for case in run.cases if case.id == self._case), None)
        outcome, reason = (case.change, case.reason) if case else (run.verdict, run.header.reason)
        if outcome in ("regressed", "unjudged"):
            pytest.fail(f"{outcome}: {reason}\nMore: playhead runs show {run.id}", pytrace=False)

    def reportinfo(self) -> tuple[Path, None, str]:
        return self.path, None, self.name
