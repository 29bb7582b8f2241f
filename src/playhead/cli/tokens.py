"""`playhead tokens`."""

import click

from playhead.cli.output import json_option, print_json, print_table, say
from playhead.cli.store_options import db_option
from playhead.report.words import moment
from playhead.store import open_store
from playhead.store.scopes import Scope


@click.group("tokens")
def command() -> None:
    """Create, list and revoke access tokens. This needs the database itself: no token can make another."""


@command.command()
@click.argument("name")
@click.option("--scope", type=click.Choice(["ingest", "read", "write"]), required=True)
@db_option
@json_option
def create(name: str, scope: Scope, db: str | None, as_json: bool) -> None:
    """Print a new token. Only its hash is kept."""
    with open_store(db) as store:
        secret = store.tokens.create(name, scope)
    print_json({"name": name, "scope": scope, "token": secret}) if as_json else say(secret)


@command.command("list")
@db_option
@json_option
def list_(db: str | None, as_json: bool) -> None:
    """Names and scopes."""
    with open_store(db) as store:
        found = store.tokens.list()
    rows = ([token.name, token.scope, moment(token.created_ns)] for token in found)
    print_json(found) if as_json else print_table(["Name", "Scope", "Made (UTC)"], rows, "No tokens.")


@command.command()
@click.argument("name")
@db_option
@json_option
def revoke(name: str, db: str | None, as_json: bool) -> None:
    """Stop a token from working."""
    with open_store(db, create=False) as store:
        store.tokens.revoke(name)
    print_json({"revoked": name}) if as_json else say(f"Revoked {name}.")
