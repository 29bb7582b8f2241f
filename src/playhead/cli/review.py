"""`playhead review`."""

from pathlib import Path
from typing import Any

import click
import msgspec

from playhead.cli.cohort import print_version
from playhead.cli.filters import filter_options
from playhead.cli.output import json_option, print_json, print_table, say
from playhead.cli.store_options import StoreLocation, store_options
from playhead.experiment.yaml_file import read_yaml
from playhead.review.labels import labelled_cases
from playhead.session.errors import UsageError
from playhead.session.reviews import Author, Investigation, Label, Phase
from playhead.session.summary import SessionFilter

with_models_option = click.option("--with-models", is_flag=True, help="Count labels that models gave too.")


@click.group("review")
def command() -> None:
    """Investigations: queues of sessions that people label in the web interface."""


@command.command()
@click.argument("file", type=Path)
@filter_options
@click.option("--sample", type=click.IntRange(min=1), default=50, show_default=True, help="How many sessions at most.")
@store_options
@json_option
def create(file: Path, where: SessionFilter, sample: int, location: StoreLocation, as_json: bool) -> None:
    """Make an investigation from a YAML file with `name` and `rubric`."""
    try:
        investigation = msgspec.convert(read_yaml(file), Investigation)
    except msgspec.ValidationError as error:
        raise UsageError(f"{file} is not an investigation: {error}.") from None
    with location.open() as store:
        made = store.reviews.create(investigation, ids := store.sessions.sample(where, sample))
    print_json(made) if as_json else say(f"{made.name} holds {len(ids)} sessions. Review them at /review/{made.name}.")


@command.command()
@click.argument("name")
@click.argument("references", metavar="SESSION...", nargs=-1, required=True)
@store_options
@json_option
def add(name: str, references: list[str], location: StoreLocation, as_json: bool) -> None:
    """Queue more sessions."""
    with location.open(create=False) as store:
        added = store.reviews.enqueue(name, store.sessions.resolve(references))
    print_json({"added": added}) if as_json else say(f"Queued {added} more.")


@command.command("list")
@store_options
@json_option
def list_(location: StoreLocation, as_json: bool) -> None:
    """Each investigation's progress."""
    with location.open(create=False) as store:
        found = store.reviews.progress()
    rows = ([p.investigation.name, p.investigation.phase, p.sessions, p.done, p.model_labels] for p in found)
    columns = ["Name", "Phase", "Sessions", "Done", "Model-labelled"]
    print_json(found) if as_json else print_table(columns, rows, "No investigations.")


def _phase_command(verb: str, phase: Phase, summary: str) -> None:
    @command.command(verb, help=summary)
    @click.argument("name")
    @store_options
    @json_option
    def change(name: str, location: StoreLocation, as_json: bool) -> None:
        with location.open(create=False) as store:
            changed = store.reviews.set_phase(name, phase)
        print_json(changed) if as_json else say(f"{name} is {phase}.")


_phase_command("open", "open", "Let reviewers label it.")
_phase_command("close", "closed", "Take no more labels, and reveal those of a blind review.")


@command.command()
@click.argument("name")
@click.argument("session")
@click.argument("answers", metavar="QUESTION=ANSWER...", nargs=-1, required=True)
@click.option("--reviewer", required=True)
@click.option("--by", type=click.Choice(["person", "model"]), required=True, help="Who gave the answers.")
@store_options
@json_option
def label(name: str, session: str, reviewer: str, by: Author, location: StoreLocation, **given: Any) -> None:
    """Record one reviewer's answers for one session."""
    answers = {question: answer for question, _, answer in (each.partition("=") for each in given["answers"])}
    with location.open(create=False) as store:
        made = Label(session_id=store.sessions.resolve([session])[0], reviewer=reviewer, by=by, answers=answers)
        (stored,) = store.reviews.add_labels(name, [made])
    print_json(stored) if given["as_json"] else say("Recorded.")


@command.command()
@click.argument("name")
@click.option("--unblind", is_flag=True, help="Even though it is blind and still open.")
@store_options
@json_option
def export(name: str, unblind: bool, location: StoreLocation, as_json: bool) -> None:
    """Print every label and note, as JSON."""
    with location.open(create=False) as store:
        print_json(dict(zip(("labels", "notes"), store.reviews.export(name, unblind), strict=True)))


@command.command()
@click.argument("name")
@click.argument("cohort")
@with_models_option
@store_options
@json_option
def freeze(name: str, cohort: str, with_models: bool, location: StoreLocation, as_json: bool) -> None:
    """Make a cohort of the labelled sessions, whose evaluators get the answers as `reference`."""
    with location.open(create=False) as store:
        print_version(store.cohorts.save(cohort, labelled_cases(store, name, with_models)), as_json)
