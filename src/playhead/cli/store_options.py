"""`--db` and `--server`, for every command that uses the store. The store's libraries load only when it is opened."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from playhead.session.errors import UsageError

if TYPE_CHECKING:
    from playhead.store import Store

db_option = click.option(
    "--db",
    envvar="PLAYHEAD_DB",
    show_envvar=True,
    metavar="FILE|URL",
    help="The store: a file or a postgresql:// URL. By default .playhead/playhead.db.",
)
_server_option = click.option(
    "--server",
    envvar="PLAYHEAD_SERVER",
    show_envvar=True,
    metavar="URL",
    help="Use the store of this Playhead server, with the token in PLAYHEAD_TOKEN.",
)


@dataclass(frozen=True)
class StoreLocation:
    db: str | None = None
    server: str | None = None

    def open(self, create: bool = True) -> "Store":
        """Use it in a `with`. Without `create`, a file that was named and is missing is a mistake."""
        if self.server:
            from playhead.store.remote import connect

            return connect(self.server)
        from playhead.store import open_store

        return open_store(self.db, create=create or not self.db)


def store_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add both options, and pass them to the command as `location: StoreLocation`."""

    @wraps(command)
    def located(*arguments: Any, db: str | None, server: str | None, **options: Any) -> Any:
        return command(*arguments, location=_choose(db, server), **options)

    return db_option(_server_option(located))


def _choose(db: str | None, server: str | None) -> StoreLocation:
    """An option wins over the environment."""
    if not (db and server):
        return StoreLocation(db, server)
    source = click.get_current_context().get_parameter_source
    if source("db") == source("server"):
        both = "--db and --server" if source("db") == ParameterSource.COMMANDLINE else "PLAYHEAD_DB and PLAYHEAD_SERVER"
        raise UsageError(f"{both} name different stores. Give one of --db and --server.")
    return StoreLocation(db=db) if source("db") == ParameterSource.COMMANDLINE else StoreLocation(server=server)
