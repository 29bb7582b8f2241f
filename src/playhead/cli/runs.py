"""`playhead runs`."""

import asyncio
from pathlib import Path

import click

from playhead.cli.output import json_option, print_json, print_table, say
from playhead.cli.reports import Reports, find_runs, report_options
from playhead.cli.store_options import StoreLocation, store_options
from playhead.report import words


@click.group("runs")
def command() -> None:
    """List, show and merge runs. RUN is an id or its start, a name, `latest`, or a file that --output wrote."""


@command.command("list")
@click.option("--cohort")
@click.option("--limit", type=click.IntRange(min=0))
@store_options
@json_option
def list_(cohort: str | None, limit: int | None, location: StoreLocation, as_json: bool) -> None:
    """Newest first."""
    with location.open(create=False) as store:
        found = store.runs.list(limit, cohort)
    rows = (
        [run.id, words.moment(run.created_ns), run.name, run.variant or "", run.cohort.name, run.verdict, run.reason]
        for run in found
    )
    columns = ["Id", "Started (UTC)", "Name", "Variant", "Cohort", "Verdict", "Why"]
    print_json(found) if as_json else print_table(columns, rows, "No runs. `playhead run` makes one.")


@command.command()
@click.argument("reference", metavar="[RUN]", default="latest")
@report_options
@store_options
def show(reference: str, reports: Reports, location: StoreLocation) -> None:
    """A run's report."""
    reports.deliver(find_runs(reference, location))


@command.command()
@click.argument("references", metavar="RUN...", nargs=-1, required=True)
@click.option("--file", type=Path, help="The experiment, if it has summary evaluators and is elsewhere now.")
@report_options
@store_options
def merge(references: list[str], file: Path | None, reports: Reports, location: StoreLocation) -> int:
    """Join shards into one verdict, and exit as `run` does. A missing shard's cases are unjudged."""
    from playhead.gate.merging import merge_shards

    shards = [run for reference in references for run in find_runs(reference, location)]
    with location.open() as store:
        return reports.deliver(asyncio.run(merge_shards(shards, store, file)))


@command.command()
@click.argument("reference", metavar="RUN")
@store_options
@json_option
def delete(reference: str, location: StoreLocation, as_json: bool) -> None:
    """Delete a run."""
    with location.open(create=False) as store:
        store.runs.delete(run_id := store.runs.header(reference).id)
    print_json({"deleted": run_id}) if as_json else say(f"Deleted run {run_id}.")
