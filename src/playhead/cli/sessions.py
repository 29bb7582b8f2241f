"""`playhead sessions`."""

import click
from rich.console import Console
from rich.text import Text
from rich.tree import Tree

from playhead.cli.filters import filter_options
from playhead.cli.output import json_option, print_json, print_table, say
from playhead.cli.store_options import StoreLocation, store_options
from playhead.report import words
from playhead.session import packing
from playhead.session.model import ModelCall, Session, Step
from playhead.session.summary import SessionFilter, SessionSummary

_NONE = "No sessions. Point an OTLP exporter at `playhead serve`, or run `playhead import FILE`."
_COLUMNS = ["Id", "Started (UTC)", "Agent", "Status", "Turns", "Tools", "Tokens", "Input"]
_limit_option = click.option("--limit", type=click.IntRange(min=0), help="Only the newest.")


@click.group("sessions")
def command() -> None:
    """List, show, export, tag and erase sessions. An id's start, a conversation id or a trace id will do for ID."""


@command.command("list")
@filter_options
@_limit_option
@store_options
@json_option
def list_(where: SessionFilter, limit: int | None, location: StoreLocation, as_json: bool) -> None:
    """Newest first."""
    with location.open(create=False) as store:
        found = store.sessions.list(where, limit)
    if as_json:
        print_json(found)
    else:
        print_table(_COLUMNS, map(_row, found), _NONE if where == SessionFilter() else "No session matches.")


def _row(session: SessionSummary) -> list[object]:
    status = session.status if session.replayable else f"{session.status}, not replayable"
    head = [session.id[:12], words.moment(session.start_ns), words.brief(session.agent, 30), status]
    return [*head, session.turns, session.tool_calls, words.tokens(session.usage), words.brief(session.input, 60)]


@command.command()
@click.argument("reference", metavar="ID")
@click.option("--spans", is_flag=True, help="Print its raw spans, as JSON.")
@store_options
@json_option
def show(reference: str, spans: bool, location: StoreLocation, as_json: bool) -> None:
    """One session, as a tree. Steps are numbered as --from-step counts them."""
    with location.open(create=False) as store:
        if spans:
            print_json(store.sessions.spans(reference))
        elif as_json:
            print_json(packing.pack(store.sessions.get(reference)))
        else:
            Console().print(_tree(store.sessions.get(reference)))


def _tree(session: Session) -> Tree:
    facts = [session.id, session.agent, words.moment(session.start_ns), session.status]
    facts += [f"{words.tokens(session.usage)} tokens", words.dollars(session.cost), *session.tags]
    tree = Tree(Text(words.visible(" · ".join(facts)), "bold"))
    number = 0
    for turn in session.turns:
        branch = tree.add(Text(f"user: {words.brief(turn.input, 500)}", "cyan"))
        for step in turn.steps:
            number += 1
            branch.add(Text(f"{number}. {_step(step)}", "red" if step.error else ""))
        ending = f"failed: {turn.error}" if turn.error else f"agent: {turn.output}"
        branch.add(Text(words.brief(ending, 500), "red" if turn.error else "green"))
    for problem in session.problems:
        tree.add(Text(words.visible(f"{problem.message} {problem.remedy}"), "red" if problem.blocking else "yellow"))
    return tree


def _step(step: Step) -> str:
    failure = f"failed: {words.brief(step.error)}" if step.error else None
    if isinstance(step, ModelCall):
        name = words.brief(step.request.model or step.served_model or "unknown")
        return f"model {name}, {failure or words.tokens(step.usage) + ' tokens'}"
    return f"{words.call_text(step.tool, step.arguments)} → {failure or step.unservable or words.brief(step.result)}"


@command.command()
@click.argument("references", metavar="[ID]...", nargs=-1)
@filter_options
@_limit_option
@store_options
@json_option
def export(
    references: tuple[str, ...], where: SessionFilter, limit: int | None, location: StoreLocation, as_json: bool
) -> None:
    """Print one session per line, oldest first. `playhead import` reads this back."""
    where.ids = list(references)
    with location.open(create=False) as store:
        for session in store.sessions.each(where, limit):
            print_json(packing.pack(session))


@command.command()
@click.argument("references", metavar="ID...", nargs=-1, required=True)
@click.option("--add", multiple=True, metavar="TAG")
@click.option("--remove", multiple=True, metavar="TAG")
@store_options
@json_option
def tag(references: list[str], add: list[str], remove: list[str], location: StoreLocation, as_json: bool) -> None:
    """Add or remove tags."""
    if not add and not remove:
        raise click.UsageError("Give --add TAG or --remove TAG.")
    with location.open(create=False) as store:
        ids = store.sessions.tag(references, add, remove)
    print_json(ids) if as_json else say(f"Tagged {words.counted(len(ids), 'session')}.")


@command.command()
@click.argument("references", metavar="ID...", nargs=-1, required=True)
@click.confirmation_option("--yes", prompt="Erase them for good, from cohorts and runs too?")
@store_options
@json_option
def erase(references: list[str], location: StoreLocation, as_json: bool) -> None:
    """Erase sessions for good. Exported files and forwarded spans are out of reach."""
    with location.open(create=False) as store:
        erasure = store.sessions.erase(references)
    held = f" These cohorts held them: {', '.join(erasure.cohorts)}." if erasure.cohorts else ""
    print_json(erasure) if as_json else say(f"Erased {words.counted(len(erasure.sessions), 'session')}.{held}")
