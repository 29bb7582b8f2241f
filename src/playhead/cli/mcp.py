"""`playhead mcp`."""

from pathlib import Path

import click

from playhead.assistant.tools import make_server
from playhead.cli.output import json_option
from playhead.cli.store_options import StoreLocation, store_options


@click.command("mcp")
@store_options
@json_option
def command(location: StoreLocation, as_json: bool) -> None:
    """Serve Playhead to a coding assistant, on standard input and output."""
    with location.open() as store:
        make_server(store, Path.cwd()).run()
