"""`playhead demo`."""

import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import click
from rich.console import Console

from playhead.cli.output import json_option, print_json
from playhead.demo.story import tell
from playhead.server import embedded


@click.command("demo")
@click.option("--open", "opens", is_flag=True, help="Then open the comparison in a browser, and serve until Ctrl-C.")
@json_option
def command(opens: bool, as_json: bool) -> None:
    """Run the whole loop on a bundled agent, with no key and no network. It leaves nothing behind."""
    console = Console(quiet=as_json, highlight=False, width=None if sys.stdout.isatty() else 120)
    with tempfile.TemporaryDirectory() as folder, embedded(Path(folder, "demo.db")) as server:
        outcome = tell(console, server, Path(folder))
        url = f"{server.url}/runs/{outcome['cheaper_model']['id']}"
        if as_json:
            print_json(outcome | ({"url": url} if opens else {}))
        if opens:
            console.print(f"\nThe comparison is at {url}. Press Ctrl-C to stop.")
            click.launch(url)
            with suppress(KeyboardInterrupt):
                threading.Event().wait()
