"""`playhead serve`."""

import asyncio
import signal
from pathlib import Path
from typing import Any

import click

from playhead.cli.output import json_option, print_json
from playhead.cli.store_options import db_option
from playhead.server.app import serving
from playhead.server.logs import log_as_json
from playhead.server.settings import Settings, load_settings
from playhead.store import Store, open_store


@click.command("serve")
@click.option("--config", type=Path, envvar="PLAYHEAD_CONFIG", show_envvar=True, help="A YAML file of settings.")
@click.option("--host", help="By default 127.0.0.1. Any other address needs a token.")
@click.option("--grpc-port", type=int, help="By default 4317.")
@click.option("--http-port", type=int, help="By default 4318.")
@click.option("--forward", multiple=True, metavar="URL", help="Pass everything on to this OTLP backend too.")
@click.option("--retention-days", type=float, help="Delete older sessions, except cohorts' members.")
@click.option("--tls-cert", type=Path)
@click.option("--tls-key", type=Path)
@db_option
@json_option
def command(config: Path | None, forward: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Receive OTLP over gRPC and HTTP, and serve the API and the web pages."""
    settings = load_settings(config, forward=list(forward), **flags)
    log_as_json(settings.log_level)
    with open_store(settings.db) as store:
        asyncio.run(_serve(settings, store, as_json))


async def until_signalled() -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await stop.wait()


async def _serve(settings: Settings, store: Store, as_json: bool) -> None:
    signalled = asyncio.create_task(until_signalled())
    async with serving(settings, store) as addresses:
        if as_json:
            print_json(addresses._asdict() | {"store": store.name})
        else:
            click.echo(
                f"Playhead is at {addresses.url}, with gRPC on {addresses.grpc_address} and the store {store.name}"
            )
            click.echo(f"Send spans with: export OTEL_EXPORTER_OTLP_ENDPOINT={addresses.url}")
        await signalled
