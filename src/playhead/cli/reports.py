"""The options that every command with a verdict shares."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from playhead.cli.output import json_option, print_json, write_file
from playhead.report import files
from playhead.session import jsontext
from playhead.session.runs import EXIT_CODES, Run, worst_verdict

if TYPE_CHECKING:
    from playhead.cli.store_options import StoreLocation


def _as_html(runs: Sequence[Run]) -> str:
    from playhead.report.html import as_html

    return as_html(runs)


_WRITERS: dict[str, tuple[str, Callable[[Sequence[Run]], str]]] = {
    "output": ("what --json prints", lambda runs: jsontext.dump(files.as_json(runs))),
    "junit": ("JUnit XML", files.as_junit),
    "markdown": ("Markdown, for a pull request", files.as_markdown),
    "csv": ("CSV, a row for each case", files.as_csv),
    "html": ("one self-contained page", _as_html),
}


@dataclass
class Reports:
    paths: dict[str, Path | None]
    as_json: bool
    every_case: bool

    def deliver(self, runs: Sequence[Run]) -> int:
        """Return the exit code."""
        if self.as_json:
            print_json(files.as_json(runs))
        else:
            from rich.console import Console

            from playhead.report.terminal import print_runs

            console = Console()
            console.width = console.width if console.is_terminal else 140
            print_runs(console, runs, self.every_case)
        for name, path in self.paths.items():
            if path:
                write_file(path, _WRITERS[name][1](runs).encode())
        return EXIT_CODES[worst_verdict(list(runs))]


def report_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add them all, and pass them to the command as `reports: Reports`."""

    @wraps(command)
    def reporting(*arguments: Any, as_json: bool, every_case: bool, **options: Any) -> Any:
        reports = Reports({name: options.pop(name) for name in _WRITERS}, as_json, every_case)
        return command(*arguments, reports=reports, **options)

    decorated = click.option("--all", "every_case", is_flag=True, help="Show every case.")(json_option(reporting))
    for name, (content, _) in reversed(_WRITERS.items()):
        decorated = click.option(f"--{name}", type=Path, metavar="FILE", help=f"Write {content}.")(decorated)
    return decorated


def find_runs(reference: str, location: "StoreLocation") -> list[Run]:
    """A stored run's id, its start, its name or `latest`; or a file that --output wrote."""
    if reference.endswith(".json") or Path(reference).is_file():
        return files.read_runs(Path(reference))
    with location.open(create=False) as store:
        return [store.runs.get(reference)]


def find_run(reference: str, location: "StoreLocation") -> Run:
    run, *others = find_runs(reference, location)
    if others:
        raise click.UsageError(f"{reference} holds several variants. Name one run by its id, such as {run.id}.")
    return run
