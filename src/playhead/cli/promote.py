"""`playhead promote`."""

import asyncio
from pathlib import Path

import click

from playhead.cli.output import json_option, print_json, progress_bar, say
from playhead.cli.reports import find_run
from playhead.cli.run import store_for
from playhead.cli.store_options import StoreLocation, store_options
from playhead.gate.promotion import promote
from playhead.gate.provenance import experiment_of


@click.command("promote")
@click.argument("reference", metavar="[RUN]", default="latest")
@click.option("--file", type=Path, help="The run's experiment, if it is elsewhere now.")
@click.option("--accept-changes", is_flag=True, help="Accept changed answers, changed evaluators and dropped cases.")
@click.option("--live/--no-live", default=True, help="Store live trials too, where a model can be reached.")
@store_options
@json_option
def command(
    reference: str, file: Path | None, accept_changes: bool, live: bool, location: StoreLocation, as_json: bool
) -> None:
    """Write a run as the baseline file, for you to review and commit."""
    run = find_run(reference, location)
    experiment = experiment_of(run.header, file)
    with store_for(experiment, location, save=False) as store, progress_bar("Sampling") as show:
        done = asyncio.run(promote(run, experiment, store, accept_changes=accept_changes, live=live, progress=show))
    baseline = done.baseline
    if as_json:
        fields = {"id": baseline.id, "replaces": baseline.replaces, "written": done.written, "notes": done.notes}
        print_json({"file": str(done.path), **fields})
        return
    replaces = f", in place of {baseline.replaces}" if baseline.replaces else ""
    say(f"Wrote baseline {baseline.id} to {done.path}{replaces}." if done.written else f"{done.path} is up to date.")
    for note in done.notes:
        say(note)
