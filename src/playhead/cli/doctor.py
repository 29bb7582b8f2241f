"""`playhead doctor`."""

import asyncio

import click

from playhead.cli.filters import filter_options
from playhead.cli.output import json_option, print_json, say
from playhead.cli.store_options import StoreLocation, store_options
from playhead.report.words import counted
from playhead.runner.checkup import check_up
from playhead.session.summary import SessionFilter


@click.command("doctor")
@filter_options
@click.option("--limit", default=1000, show_default=True, type=click.IntRange(min=1), help="The newest sessions.")
@store_options
@json_option
def command(where: SessionFilter, limit: int, location: StoreLocation, as_json: bool) -> None:
    """Say what can't be replayed and how to fix it, what no hook would cover, and which fence this machine offers."""
    with location.open(create=False) as store:
        found = asyncio.run(check_up(map(store.sessions.spans, store.sessions.ids(where, limit))))
    if as_json:
        print_json(found)
        return
    say(f"{found.replayable} of {counted(found.sessions, 'session')} can be replayed.")
    for each in found.problems + found.uncovered:
        say(f"\n{each.agent}, {counted(each.sessions, 'session')}, such as {each.example[:12]}:")
        say(f"  {each.message}\n  Fix: {each.remedy}")
    say(f"\nFence on this machine: {found.fence}.")
