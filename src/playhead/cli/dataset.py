"""`playhead dataset`."""

import asyncio
from pathlib import Path
from typing import Any

import click

from playhead.cli.cohort import label_option, print_version
from playhead.cli.output import json_option, print_json
from playhead.cli.store_options import StoreLocation, store_options
from playhead.datasets import Columns, read_dataset
from playhead.datasets.cases import as_row


@click.group("dataset")
def command() -> None:
    """Turn inputs and references into a cohort. An experiment's `cohort` can also name the file itself."""


@command.command("import")
@click.argument("name")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--id", "id", metavar="COLUMN", help="Where the columns don't have their usual names.")
@click.option("--input", "input", metavar="COLUMN")
@click.option("--reference", metavar="COLUMN")
@click.option("--split", metavar="COLUMN")
@label_option
@store_options
@json_option
def import_(name: str, file: Path, label: str | None, location: StoreLocation, as_json: bool, **columns: Any) -> None:
    """Make a version of the cohort NAME from a JSON, JSONL or CSV file."""
    cases = read_dataset(file, columns=Columns(**columns)).cases
    with location.open() as store:
        print_version(store.cohorts.save(name, cases, label), as_json)


@command.command()
@click.argument("name")
@click.option("--model", required=True, help="Which model writes them.")
@click.option("--count", default=10, show_default=True, type=click.IntRange(1, 500))
@click.option("--instructions", default="", help="What kind of case is wanted.")
@label_option
@store_options
@json_option
def generate(
    name: str, model: str, count: int, instructions: str, label: str | None, location: StoreLocation, as_json: bool
) -> None:
    """Have a model write more cases like those of a cohort. They go into a new version, marked synthetic."""
    from playhead.datasets.synthetic import write_cases

    with location.open(create=False) as store:
        cohort = store.cohorts.get(name)
        cases = asyncio.run(write_cases(cohort.cases, model, count, instructions))
        print_version(store.cohorts.save(cohort.name, cases, label, keep=True), as_json)


@command.command()
@click.argument("name")
@store_options
@json_option
def export(name: str, location: StoreLocation, as_json: bool) -> None:
    """Print a cohort's inputs and references, one case per line."""
    with location.open(create=False) as store:
        for case in store.cohorts.get(name).cases:
            print_json(as_row(case))
