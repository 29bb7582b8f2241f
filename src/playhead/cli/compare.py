"""`playhead compare`."""

import click

from playhead.cli.reports import Reports, find_run, report_options
from playhead.cli.store_options import StoreLocation, store_options
from playhead.compare.runs import compare_runs


@click.command("compare")
@click.argument("baseline", metavar="BASELINE_RUN")
@click.argument("candidate", metavar="CANDIDATE_RUN")
@report_options
@store_options
def command(baseline: str, candidate: str, reports: Reports, location: StoreLocation) -> int:
    """Compare two runs case by case, replaying nothing. Exit as `run` does."""
    return reports.deliver([compare_runs(find_run(baseline, location), find_run(candidate, location))])
