"""`playhead proxy`."""

import asyncio
import os
from pathlib import Path
from typing import Any

import click

from playhead.cli.output import json_option, print_json, say
from playhead.cli.serve import until_signalled
from playhead.cli.store_options import StoreLocation, store_options
from playhead.experiment.file import Experiment, parse_experiment
from playhead.experiment.yaml_file import read_yaml
from playhead.gate.inputs import load_cohort, names_a_file
from playhead.session.cases import Case
from playhead.session.errors import UsageError
from playhead.session.jsontext import Json
from playhead.sidecar.proxy import modes
from playhead.sidecar.wire.stdio import bridge

_NO_COHORT = "-"


@click.command("proxy")
@click.argument("words", metavar="[-- SERVER COMMAND...]", nargs=-1)
@click.option("-f", "--file", type=Path, help="Take `wire`, `tools` and `cohort` from this experiment.")
@click.option("--host", default="127.0.0.1", help="Any other address needs PLAYHEAD_PROXY_TOKEN.")
@click.option("--port", default=4319, show_default=True)
@click.option("--mcp", multiple=True, metavar="NAME[=URL]", help="An MCP server, served at /mcp/NAME.")
@click.option("--http", multiple=True, metavar="NAME[=URL]", help="An HTTP API, served at /http/NAME.")
@click.option("--session", metavar="ID", help="Answer from this one session, with no `playhead run`.")
@click.option("--record", is_flag=True, help="Pass calls to the real servers, and record them.")
@click.option("--agent", envvar="OTEL_SERVICE_NAME", default="unknown_service", help="The recorded agent's name.")
@click.option("--stdio", metavar="NAME", help="Be this MCP server, on standard input and output.")
@click.option("--sidecar", envvar="PLAYHEAD_SIDECAR", metavar="URL", help="With --stdio: the sidecar or proxy to ask.")
@store_options
@json_option
def command(location: StoreLocation, as_json: bool, **given: Any) -> None:
    """The sidecar on its own. Outside a replay it blocks every call, unless --record is given."""
    stdio, token = given["stdio"], os.environ.get("PLAYHEAD_PROXY_TOKEN")
    if given["record"] and given["session"]:
        raise click.UsageError("Give --record or --session, not both.")
    # In a replay the agent starts the same command as in production, and the real server must not run.
    if stdio and given["sidecar"] and not given["session"]:
        headers = {"authorization": f"Bearer {token}"} if token else {}
        asyncio.run(bridge(f"{given['sidecar'].rstrip('/')}/mcp/{stdio}", headers))
        return
    experiment = _experiment(given["file"], given["mcp"], given["http"])
    socket = modes.Socket("127.0.0.1", 0, None) if stdio else modes.Socket(given["host"], given["port"], token)

    async def wait(url: str) -> None:
        if stdio:
            await bridge(f"{url}/mcp/{stdio}", {})
            return
        addresses = experiment.wire.addresses(url, upstream_only=given["record"])
        if as_json:
            print_json({"url": url, "wires": addresses})
        else:
            models = [] if given["record"] else [f"Models: OPENAI_BASE_URL={url}/v1 ANTHROPIC_BASE_URL={url}"]
            say("\n".join([f"The proxy is at {url}", *models, *addresses]))
        await until_signalled()

    if not given["record"]:
        cases = _cases(experiment, given["session"], location)
        asyncio.run(modes.replay(experiment, cases, bool(given["session"]), socket, wait))
    elif stdio:
        asyncio.run(modes.record_server(experiment, given["agent"], _deliverer(location), stdio, list(given["words"])))
    else:
        asyncio.run(modes.record(experiment, given["agent"], _deliverer(location), socket, wait))


def _experiment(file: Path | None, mcp: list[str], http: list[str]) -> Experiment:
    written = read_yaml(file) if file else {}
    if not isinstance(written, dict):
        raise UsageError(f"{file} holds no settings. The proxy reads `wire`, `tools` and `cohort` from it.")
    wire: dict[str, Json] = written.get("wire") or {}
    for kind, entries in (("mcp", mcp), ("http", http)):
        for name, _, url in (entry.partition("=") for entry in entries):
            section = wire.setdefault(kind, {})
            section[name] = (section.get(name) or {}) | ({"url": url} if url else {})
    return parse_experiment({"cohort": _NO_COHORT} | written | {"agent": "recorded", "wire": wire}, file)


def _cases(experiment: Experiment, session: str | None, location: StoreLocation) -> list[Case]:
    if not session and (experiment.cohort == _NO_COHORT or names_a_file(experiment)):
        return load_cohort(experiment, None).cases if names_a_file(experiment) else []
    with location.open(create=False) as store:
        found = store.sessions.get(session) if session else None
        return [Case(id=found.id, session=found)] if found else load_cohort(experiment, store).cases


def _deliverer(location: StoreLocation) -> modes.Deliver:
    """The store is opened for each delivery, so that the proxy starts and goes on while it is down."""

    def deliver(encoded: bytes) -> None:
        from playhead.ingest import Ingest
        from playhead.otlp.requests import decode
        from playhead.otlp.signals import TRACES

        with location.open() as store:
            Ingest(store).accept(decode(TRACES, encoded))

    return deliver
