"""The options that select sessions."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from playhead.session.summary import SessionFilter
from playhead.session.times import parse_time

_OPTIONS = [
    click.option("--agent", help="A service name, or the name of an agent in it."),
    click.option("--since", metavar="TIME", help="A date, an ISO time, or an age such as 30m, 12h or 7d."),
    click.option("--until", metavar="TIME"),
    click.option("--tool", help="Sessions that called this tool."),
    click.option("--model"),
    click.option("--status", type=click.Choice(["ok", "error"])),
    click.option("--tag"),
    click.option("--text", help="Words in an input, an answer, or a tool's arguments or result."),
    click.option("--replayable/--not-replayable", default=None),
]
_AS_GIVEN = ("agent", "tool", "model", "status", "tag", "text", "replayable")


def filter_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add them all, and pass them to the command as `where: SessionFilter`."""

    @wraps(command)
    def filtered(*arguments: Any, since: str | None, until: str | None, **options: Any) -> Any:
        given = {name: options.pop(name) for name in _AS_GIVEN}
        where = SessionFilter(since_ns=parse_time(since), until_ns=parse_time(until), **given)
        return command(*arguments, where=where, **options)

    for option in reversed(_OPTIONS):
        filtered = option(filtered)
    return filtered
