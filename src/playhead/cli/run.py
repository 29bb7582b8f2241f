"""`playhead run`."""

import asyncio
import re
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from playhead.cli.output import progress_bar, say
from playhead.cli.reports import Reports, find_run, report_options
from playhead.cli.store_options import StoreLocation, store_options
from playhead.experiment.file import DEFAULT_FILE, Experiment, load_experiment
from playhead.gate import sides
from playhead.gate.inputs import names_a_file, needs_history
from playhead.gate.running import Options, run_experiment
from playhead.session.cases import Cohort
from playhead.session.errors import UsageError
from playhead.session.runs import Run, RunHeader

if TYPE_CHECKING:
    from playhead.store import Store

from_step_option = click.option(
    "--from-step", type=click.IntRange(min=1), help="Keep the recording before this step, and go live from it."
)


def _shard(_: click.Context, __: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text and not re.fullmatch(r"\d+/\d+", text):
        raise click.BadParameter("write I/N, as in 1/3")
    return (int(text.split("/")[0]), int(text.split("/")[1])) if text else None


@click.command("run")
@click.argument("file", type=Path, default=DEFAULT_FILE)
@click.option("--name", default="", help="What to call this run.")
@click.option("--variant", help="Only this variant.")
@click.option("--shard", metavar="I/N", callback=_shard, help="One share of the cases, for `playhead runs merge`.")
@click.option("--resume", metavar="RUN", is_flag=False, flag_value="latest", help="Go on with an interrupted run.")
@click.option("--concurrency", type=click.IntRange(min=1), help="How many cases at once.")
@click.option("--save/--no-save", default=True, help="Keep the run in the store.")
@click.option("--kubernetes", "in_cluster", is_flag=True, help="Run it as an Indexed Job, as `kubernetes:` says.")
@click.option("--pod", type=Path, hidden=True, help="Be the sidecar of such a Job, with this shared folder.")
@from_step_option
@report_options
@store_options
def command(
    file: Path,
    name: str,
    variant: str | None,
    shard: tuple[int, int] | None,
    resume: str | None,
    concurrency: int | None,
    save: bool,
    in_cluster: bool,
    pod: Path | None,
    from_step: int | None,
    reports: Reports,
    location: StoreLocation,
) -> int:
    """Run an experiment. Exit 0 if nothing got worse, 1 if something did, and else 2 if something is unjudged."""
    experiment = sides.from_step(load_experiment(file), from_step)
    experiment = experiment.model_copy(update={"concurrency": concurrency or experiment.concurrency})
    earlier = find_run(resume, location) if resume else None
    options = Options(name=name, variant=variant, shard=shard, resume=earlier, save=save)
    if pod:
        from playhead.kubernetes.pod import serve_pod

        return serve_pod(experiment, options, pod, location.open)
    if in_cluster:
        from playhead.kubernetes.job import run_in_cluster

        if not location.server or shard or resume:
            raise click.UsageError("--kubernetes needs --server, and takes neither --shard nor --resume.")
        _interrupt_on_sigterm()
        with location.open() as server, progress_bar("Shards") as show:
            runs = run_in_cluster(experiment, server, options, show)
        return reports.deliver(runs)
    with store_for(experiment, location, save) as store:
        return reports.deliver(run_with_progress(experiment, store, options))


@contextmanager
def store_for(experiment: Experiment, location: StoreLocation, save: bool) -> Iterator["Store | None"]:
    """A cohort file needs no store, so a checkout that can't be written to is no obstacle."""
    with ExitStack() as stack:
        store, is_needed = None, not names_a_file(experiment) or needs_history(experiment)
        try:
            store = stack.enter_context(location.open(create=not is_needed)) if save or is_needed else None
        except UsageError:
            if is_needed or location != StoreLocation():
                raise
        yield store


def run_with_progress(
    experiment: Experiment, store: "Store | None", options: Options, cohort: Cohort | None = None
) -> list[Run]:
    begun: list[str] = []
    _interrupt_on_sigterm()
    with progress_bar("Replaying") as show:

        def progress(header: RunHeader, done: int, planned: int) -> None:
            begun[:] = [header.id]
            show(done, planned)

        try:
            return asyncio.run(run_experiment(experiment, store, replace(options, progress=progress), cohort))
        except KeyboardInterrupt:
            if begun and store and options.save and not options.once:
                say(f"Interrupted. To go on: playhead run --resume {begun[0]}", err=True)
            raise


def _interrupt_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
