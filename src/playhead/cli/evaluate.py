"""`playhead evaluate`."""

import asyncio
from collections import Counter
from pathlib import Path

import click

from playhead.cli.filters import filter_options
from playhead.cli.output import json_option, print_json, print_table
from playhead.cli.store_options import StoreLocation, store_options
from playhead.evaluate import Panel, load_panel
from playhead.experiment.yaml_file import read_yaml
from playhead.gate.scoring import score_sessions
from playhead.session.errors import UsageError
from playhead.session.scores import Score
from playhead.session.summary import SessionFilter

file_option = click.option("-f", "--file", type=Path, help="Take `evaluators` from this experiment.")


@click.command("evaluate")
@click.argument("specs", metavar="[EVALUATOR]...", nargs=-1)
@file_option
@click.option("--cohort", help="Score this cohort's cases, with their references.")
@filter_options
@click.option("--limit", type=click.IntRange(min=1), help="Only the newest.")
@store_options
@json_option
def command(
    specs: list[str],
    file: Path | None,
    cohort: str | None,
    where: SessionFilter,
    limit: int | None,
    location: StoreLocation,
    as_json: bool,
) -> int:
    """Score stored sessions without replaying them, and keep the scores. Exit 2 if any could not be scored."""
    panel = panel_from(specs, file)
    with location.open(create=False) as store:
        scored = asyncio.run(score_sessions(panel, store, where, limit, cohort))
    if as_json:
        print_json([{"id": name, "scores": scores} for name, scores in scored.items()])
    else:
        checks: dict[str, list[Score]] = {}
        for score in (score for scores in scored.values() for score in scores):
            checks.setdefault(score.name, []).append(score)
        print_table(["Check", "Result", "Unjudged"], ([name, *_gist(each)] for name, each in checks.items()), "")
    return 2 if any(score.error for scores in scored.values() for score in scores) else 0


def panel_from(specs: list[str], file: Path | None) -> Panel:
    if specs and not file:
        return load_panel(specs, Path.cwd())
    file = file or Path("playhead.yaml")
    settings = read_yaml(file) if file.exists() else None
    if not isinstance(settings, dict) or not isinstance(settings.get("evaluators"), list):
        raise UsageError(f"{file} lists no `evaluators`. Name some, as in `checks.py:my_check` or `no_error`.")
    return load_panel([*settings["evaluators"], *specs], file.absolute().parent)


def _gist(scores: list[Score]) -> tuple[str, str]:
    errors = [score.error for score in scores if score.error]
    values = [score.value for score in scores if not score.error]
    numbers = [value for value in values if isinstance(value, int | float)]
    if any(score.passed is not None for score in scores):
        result = f"{sum(score.passed is True for score in scores)}/{len(scores)} pass"
    elif numbers:
        result = f"mean {sum(numbers) / len(numbers):.4g}"
    else:
        result = ", ".join(f"{str(value)[:40]}: {count}" for value, count in Counter(values).most_common(5))
    return result, f"{len(errors)}, as in: {errors[0][:100]}" if errors else "0"
