"""`playhead import`."""

from datetime import UTC, datetime
from typing import Any

import click

from playhead.cli.output import json_option, print_json, progress_bar, say
from playhead.cli.store_options import StoreLocation, store_options
from playhead.importers.files import find_files
from playhead.importers.importer import PullingImporter, Query, importer_types
from playhead.importers.pipeline import Import
from playhead.importers.records import Fault
from playhead.importers.summary import Summary
from playhead.report.words import counted
from playhead.session.times import parse_time

_VENDORS = sorted(kind.name for kind in importer_types() if issubclass(kind, PullingImporter))
_MOST_FAULTS = 50  # printed; the summary counts them all


@click.command("import")
@click.argument("names", metavar="[FILE]...", nargs=-1)
@click.option("--from", "vendor", type=click.Choice(_VENDORS), help="Pull from a vendor, with its usual variables.")
@click.option("--project", help="The vendor's project or experiment.")
@click.option("--since", metavar="TIME", help="A date, an ISO time, or an age such as 7d.")
@click.option("--until", metavar="TIME")
@click.option("--agent", help="A name for sessions whose export has no service name.")
@store_options
@json_option
def command(
    names: list[str], vendor: str | None, agent: str | None, location: StoreLocation, as_json: bool, **query: Any
) -> int:
    """Import traces from files, folders, standard input (-) or a vendor. Exit 1 if any record could not be read."""
    if bool(names) == bool(vendor):
        raise click.UsageError("Give either files or --from VENDOR.")
    if names and any(query.values()):
        raise click.UsageError("--project, --since and --until go with --from. Files are imported whole.")
    files, done, faults = find_files(names), 0, 0
    total = sum(file.size or 0 for file in files) or None

    def on_fault(fault: Fault) -> None:
        nonlocal faults
        if (faults := faults + 1) <= _MOST_FAULTS:
            say(f"{fault.file}{f':{fault.line}' if fault.line else ''}: {fault.cause}", err=True)

    with location.open() as store, progress_bar("Importing") as show:

        def on_read(amount: int) -> None:
            nonlocal done
            show(done := done + amount, total)

        importing = Import(store, agent, on_fault)
        for file in files:
            importing.read(file, on_read)
        if vendor:
            importing.pull(vendor, Query(query["project"], _moment(query["since"]), _moment(query["until"])), on_read)
        summary = importing.finish()
    print_json(summary) if as_json else _print(summary)
    return 1 if summary.error_count else 0


def _moment(text: str | None) -> datetime | None:
    nanoseconds = parse_time(text)
    return None if nanoseconds is None else datetime.fromtimestamp(nanoseconds / 1e9, UTC)


def _print(summary: Summary) -> None:
    source = f" of {', '.join(summary.formats)}" if summary.formats else ""
    made = f"{counted(summary.sessions, 'session')}, {summary.replayable:,} replayable"
    say(f"Read {counted(summary.spans, 'span')}{source}: {made}.")
    for code, count in summary.not_replayable.items():
        say(f"  {count:,} not replayable: {code.replace('_', ' ')}. `playhead doctor` gives the remedy.")
    for line in [*summary.advice, *(f"Skipped {name}, which is not an export." for name in summary.skipped)]:
        say(line)
    if summary.error_count:
        say(f"{counted(summary.error_count, 'record')} could not be read.")
