"""`playhead calibrate`."""

import asyncio
from pathlib import Path

import click

from playhead.cli.evaluate import file_option, panel_from
from playhead.cli.output import json_option, print_json, print_table, say
from playhead.cli.review import with_models_option
from playhead.cli.store_options import StoreLocation, store_options
from playhead.report.words import brief, short_id
from playhead.review.calibration import calibrate


@click.command("calibrate")
@click.argument("investigation")
@click.argument("specs", metavar="[EVALUATOR]...", nargs=-1)
@file_option
@click.option("--question", help="Where the rubric has several categorical ones.")
@click.option("--passing", multiple=True, metavar="CHOICE", help="A choice that means pass, unless it is yes or pass.")
@with_models_option
@store_options
@json_option
def command(
    investigation: str,
    specs: list[str],
    file: Path | None,
    question: str | None,
    passing: list[str],
    with_models: bool,
    location: StoreLocation,
    as_json: bool,
) -> None:
    """Measure evaluators against an investigation's labels, and list where they disagree."""
    with location.open(create=False) as store:
        found = asyncio.run(calibrate(panel_from(specs, file), store, investigation, question, passing, with_models))
    if as_json:
        print_json(found)
        return
    for each in found:
        kappa = "undefined" if each.kappa is None else f"{each.kappa:.2f}"
        say(f"{each.check} agrees with {each.question} on {each.agreement:.0%} of {each.sessions}; kappa {kappa}.")
        columns = ["Label \\ evaluator", *next(iter(each.confusion.values()))]
        print_table(columns, ([label, *counts.values()] for label, counts in each.confusion.items()), "")
        for row in each.disagreements:
            say(
                f"{short_id(row.session)}: labelled {row.label}, scored {row.evaluator}. {brief(row.explanation or '')}"
            )
