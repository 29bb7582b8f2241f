"""`playhead migrate`."""

import click

from playhead.cli.output import json_option, print_json, say
from playhead.cli.store_options import db_option
from playhead.store import open_store


@click.command("migrate")
@db_option
@json_option
def command(db: str | None, as_json: bool) -> None:
    """Bring the store up to this version's format, and read again what older dialects read."""
    with open_store(db) as store:
        traces = store.assembly.rebuild()
        if as_json:
            print_json({"store": store.name, "format_found": store.format_found, "traces_reread": traces})
        else:
            say(f"{store.name} is up to date. {traces:,} traces were read again.")
