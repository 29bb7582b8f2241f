"""What an experiment replays: its cohort, and the other sessions that its tool rules may draw on."""

from typing import TYPE_CHECKING

from playhead.datasets import read_dataset, select_split
from playhead.experiment.file import Experiment
from playhead.session.cases import Cohort
from playhead.session.cohort_file import is_cohort_file, read_cohort
from playhead.session.errors import UsageError
from playhead.session.model import Session
from playhead.session.summary import SessionFilter

if TYPE_CHECKING:
    from playhead.store import Store

MOST_HISTORY = 1000  # an agent's newest sessions
_FILE_ENDINGS = (".json", ".jsonl", ".ndjson", ".csv", ".tsv")


def names_a_file(experiment: Experiment) -> bool:
    name = experiment.cohort
    return name.lower().endswith(_FILE_ENDINGS) or "/" in name


def needs_history(experiment: Experiment) -> bool:
    return any(rule.scope == "agent" for rule in experiment.tools.values())


def load_cohort(experiment: Experiment, store: "Store | None") -> Cohort:
    if not names_a_file(experiment):
        assert store, "a named cohort is in a store"
        return select_split(store.cohorts.get(experiment.cohort), experiment.split)
    path = experiment.folder / experiment.cohort
    if not path.is_file():
        raise UsageError(f"There is no cohort file at {path}. `playhead cohort export` writes one.")
    return select_split(read_cohort(path) if is_cohort_file(path) else read_dataset(path), experiment.split)


def history_for(experiment: Experiment, cohort: Cohort, store: "Store | None") -> list[Session]:
    if not needs_history(experiment) or store is None:
        return []
    agents = sorted({case.session.agent for case in cohort.cases if case.recorded})
    return [past for agent in agents for past in store.sessions.each(SessionFilter(agent=agent), MOST_HISTORY)]
