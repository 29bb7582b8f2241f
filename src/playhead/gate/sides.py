"""Which agents an experiment sets against each other."""

from playhead.experiment.file import Experiment
from playhead.experiment.model import Override
from playhead.session.errors import UsageError

_NO_OVERRIDE = Override()


def variant_names(experiment: Experiment, only: str | None = None) -> list[str | None]:
    if only is not None and only not in experiment.variants:
        known = ", ".join(experiment.variants) or "none"
        raise UsageError(f"The experiment has no variant {only!r}. Its variants: {known}.")
    return [only] if only else [*experiment.variants] or [None]


def candidate_of(experiment: Experiment, variant: str | None) -> Experiment:
    """A variant's override is laid over the experiment's."""
    if variant is None:
        return experiment
    chosen, override = experiment.variants[variant], experiment.override
    if chosen.override:
        given = {name: getattr(chosen.override, name) for name in chosen.override.model_fields_set}
        if "params" in given:
            given["params"] = override.params | given["params"]
        override = override.model_copy(update=given)
    return experiment.model_copy(update={"agent": chosen.agent or experiment.agent, "override": override})


def baseline_of(experiment: Experiment) -> Experiment | None:
    """The side to replay where nothing is promoted: `baseline:`, or else the agent without overrides or variants."""
    if not (experiment.baseline or experiment.variants or experiment.override.model_dump(exclude_defaults=True)):
        return None
    return experiment.model_copy(update={"agent": experiment.baseline or experiment.agent, "override": _NO_OVERRIDE})


def sampled_live(side: Experiment) -> Experiment:
    """With `from_step`, both sides already share their recorded start and go live after it."""
    return side if side.live.from_step is not None else side.model_copy(update={"model": "live"})


def from_step(experiment: Experiment, step: int | None) -> Experiment:
    if step is None or step == experiment.live.from_step:
        return experiment
    if experiment.model == "recorded":
        raise UsageError("`model: recorded` never goes live, so no step can be the first live one. Use `model: auto`.")
    return experiment.model_copy(update={"live": experiment.live.model_copy(update={"from_step": step})})
