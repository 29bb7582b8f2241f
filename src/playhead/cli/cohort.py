"""`playhead cohort`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from playhead.cli.filters import filter_options
from playhead.cli.output import json_option, print_json, print_table, say, write_file
from playhead.cli.store_options import StoreLocation, store_options
from playhead.report import words
from playhead.session.cohort_file import format_cohort
from playhead.session.errors import UsageError
from playhead.session.summary import SessionFilter

if TYPE_CHECKING:
    from playhead.store import Store
    from playhead.store.cohorts import CohortVersion

label_option = click.option("--label", help="A name for this version, as in NAME@LABEL. It moves from an earlier one.")


@click.group("cohort")
def command() -> None:
    """Freeze sessions into cohorts. A version never changes: adding or removing makes a new one."""


def _selection(function: Callable[..., Any]) -> Callable[..., Any]:
    options: list[Callable[..., Any]] = [
        click.argument("name"),
        click.argument("references", metavar="[SESSION]...", nargs=-1),
        filter_options,
        click.option("--limit", type=click.IntRange(min=1), help="Only the newest."),
        click.option("--sample", type=click.IntRange(min=1), help="A random sample of this size."),
        click.option("--seed", default=0, help="The same seed draws the same sample."),
        *(label_option, store_options, json_option),
    ]
    for option in reversed(options):
        function = option(function)
    return function


def _select(
    store: "Store", references: list[str], where: SessionFilter, limit: int | None, sample: int | None, seed: int
) -> list[str]:
    where.ids = list(references)
    ids = store.sessions.sample(where, sample, seed)[:limit] if sample else store.sessions.ids(where, limit)
    if not ids:
        raise UsageError("No session matches. `playhead sessions list` shows what there is.")
    if faulty := len(set(store.sessions.ids(SessionFilter(replayable=False))).intersection(ids)):
        say(f"{faulty} of them can't be replayed, and will be unjudged. `playhead doctor` says why.", err=True)
    return ids[::-1]


def print_version(version: "CohortVersion", as_json: bool) -> None:
    state = "" if version.new else ", as it already was"
    print_json(version) if as_json else say(f"{version.reference} holds {words.counted(version.size, 'case')}{state}.")


@command.command()
@_selection
def create(name: str, label: str | None, location: StoreLocation, as_json: bool, **chosen: Any) -> None:
    """With no filter, it takes every session."""
    with location.open(create=False) as store:
        print_version(store.cohorts.create(name, _select(store, **chosen), label), as_json)


@command.command()
@_selection
def add(name: str, label: str | None, location: StoreLocation, as_json: bool, **chosen: Any) -> None:
    """Make a version with these sessions too."""
    with location.open(create=False) as store:
        print_version(store.cohorts.add(name, _select(store, **chosen), label), as_json)


@command.command()
@click.argument("name")
@click.argument("references", metavar="CASE...", nargs=-1, required=True)
@label_option
@store_options
@json_option
def remove(name: str, references: list[str], label: str | None, location: StoreLocation, as_json: bool) -> None:
    """Make a version without these cases."""
    with location.open(create=False) as store:
        print_version(store.cohorts.remove(name, references, label), as_json)


@command.command("label")
@click.argument("reference", metavar="NAME[@VERSION]")
@click.argument("label")
@store_options
@json_option
def label_(reference: str, label: str, location: StoreLocation, as_json: bool) -> None:
    """Name a version, for CI to pin."""
    with location.open(create=False) as store:
        version = store.cohorts.label(reference, label)
    print_json(version) if as_json else say(f"{version.name}@{label} is {version.reference}.")


@command.command("list")
@click.argument("name", required=False)
@store_options
@json_option
def list_(name: str | None, location: StoreLocation, as_json: bool) -> None:
    """Each cohort's newest version, or every version of one."""
    with location.open(create=False) as store:
        found = store.cohorts.versions(name) if name else store.cohorts.list()
    rows = ([each.reference, each.label or "", each.size, each.erased, words.moment(each.created_ns)] for each in found)
    columns = ["Cohort", "Label", "Cases", "Erased", "Made (UTC)"]
    print_json(found) if as_json else print_table(columns, rows, "No cohorts. `playhead cohort create NAME` makes one.")


@command.command()
@click.argument("reference", metavar="NAME[@VERSION]")
@store_options
@json_option
def show(reference: str, location: StoreLocation, as_json: bool) -> None:
    """A version's cases."""
    with location.open(create=False) as store:
        cohort = store.cohorts.get(reference)
    cases = [
        {"id": case.id, "agent": case.session.agent, "turns": len(case.session.turns), "split": case.split}
        | {"synthetic": case.synthetic, "replayable": case.session.replayable, "input": case.session.input}
        for case in cohort.cases
    ]
    if as_json:
        print_json(msgspec.structs.asdict(cohort) | {"cases": cases})
        return
    say(f"{cohort.name}@{cohort.version}" + (f", from which {len(cohort.erased)} were erased" if cohort.erased else ""))
    rows = ([str(c["id"])[:12], c["agent"], c["turns"], c["split"] or "", words.brief(c["input"], 70)] for c in cases)
    print_table(["Id", "Agent", "Turns", "Split", "Input"], rows, "It holds no case.")


@command.command()
@click.argument("reference", metavar="NAME[@VERSION]")
@click.argument("path", metavar="[FILE]", type=Path, required=False)
@click.option("-o", "--output", type=Path, help="The same as FILE. With neither, it is printed.")
@click.option("--mask", multiple=True, metavar="REGEX", help="Mask what matches. Give the experiment the same `mask`.")
@store_options
@json_option
def export(
    reference: str, path: Path | None, output: Path | None, mask: list[str], location: StoreLocation, as_json: bool
) -> None:
    """Write a file that `run` takes as its `cohort`, with no server or database."""
    from playhead.secrets import Masker

    with location.open(create=False) as store:
        cohort = store.cohorts.get(reference)
    content = format_cohort(cohort, Masker(mask).value if mask else None)
    if path := path or output:
        write_file(path, content)
        size = len(cohort.cases)
        print_json({"file": str(path), "cases": size}) if as_json else say(f"Wrote {size} cases to {path}.")
    else:
        click.echo(content, nl=False)
    say("This holds users' conversations. Read it before you commit it; --mask hides patterns.", err=True)


@command.command()
@click.argument("name")
@click.confirmation_option("--yes", prompt="Delete every version of it?")
@store_options
@json_option
def delete(name: str, location: StoreLocation, as_json: bool) -> None:
    """Delete a cohort. Its sessions stay."""
    with location.open(create=False) as store:
        store.cohorts.delete(name)
    print_json({"deleted": name}) if as_json else say(f"Deleted {name}.")
