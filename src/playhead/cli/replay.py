"""`playhead replay`."""

from typing import Any

import click

from playhead.cli.reports import Reports, report_options
from playhead.cli.run import from_step_option, run_with_progress
from playhead.cli.store_options import StoreLocation, store_options
from playhead.experiment.file import parse_experiment
from playhead.gate.running import Options
from playhead.protocols.content import present
from playhead.runner.program import has_placeholder
from playhead.session.cohort_file import cohort_of_one


@click.command("replay")
@click.argument("reference", metavar="SESSION")
@click.argument("words", metavar="[-- COMMAND...]", nargs=-1)
@click.option("--model", help="Another model's name, or how to get replies: auto, recorded or live.")
@click.option("--system-prompt", help="Another system prompt.")
@click.option("--input", "first_input", help="Another first input.")
@click.option("--allow", multiple=True, metavar="HOST:PORT", help="Let the agent reach this.")
@click.option("--timeout", type=float, metavar="SECONDS")
@from_step_option
@report_options
@store_options
def command(reference: str, words: list[str], reports: Reports, location: StoreLocation, **given: Any) -> int:
    """Replay one session against COMMAND, or with no agent at all if there is none.

    The user's turns take the place of {turns}, or else follow the command.
    """
    has_place = has_placeholder(words)
    mode = given["model"] if given["model"] in ("auto", "recorded", "live") else None
    model = None if mode else given["model"]
    with location.open(create=False) as store:
        session = store.sessions.get(reference)
        typed_out = list(words[-len(session.turns) :]) == [turn.input for turn in session.turns]
        settings = {
            "cohort": session.id,
            "agent": {"command": [*words, *([] if has_place or typed_out else ["{turns}"])]} if words else "recorded",
            "override": present(model=model, system_prompt=given["system_prompt"], input=given["first_input"]),
            "model": mode,
            "live": present(from_step=given["from_step"]),
            "network": {"allow": list(given["allow"])},
            "timeout": given["timeout"],
        }
        cohort = cohort_of_one(session)
        reports.every_case = True
        return reports.deliver(run_with_progress(parse_experiment(settings), store, Options(once=True), cohort))
