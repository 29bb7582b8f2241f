"""What every command prints with."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click
import msgspec

from playhead.session.errors import UsageError

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def print_json(value: object) -> None:
    click.echo(msgspec.json.encode(value))


def say(text: str = "", *, err: bool = False) -> None:
    from playhead.report.words import visible

    click.echo(visible(text), err=err)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], empty: str) -> None:
    from rich.console import Console

    from playhead.report.terminal import table

    shown = table(columns, rows)
    console = Console()
    console.width = console.width if console.is_terminal else 200
    console.print(shown) if shown.row_count else click.echo(empty)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float, float | None], None]]:
    """Give it what is done and the total. It shows only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task(label, total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)


def write_file(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise UsageError(f"Can't write {path}: {error.strerror}. Choose another place.") from None
