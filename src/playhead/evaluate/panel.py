"""The evaluators of one experiment, ready to score."""

import asyncio
import inspect
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from playhead.evaluate.builtins import bind_builtin, find_builtin
from playhead.evaluate.composite import COMPOSITES
from playhead.evaluate.contract import ScoredCase, Settings
from playhead.evaluate.pool import Pool
from playhead.evaluate.results import Results, from_exception, from_returned, to_scores, unjudged
from playhead.evaluate.spec import Spec, read_spec
from playhead.evaluate.subject import Subject
from playhead.evaluate.target import Description
from playhead.evaluate.version import digest
from playhead.experiment.evaluators import EvaluatorSpec
from playhead.session.errors import UsageError
from playhead.session.jsontext import Json
from playhead.session.model import Session
from playhead.session.scores import Score

DEFAULT_TIMEOUT = 60.0
_UNVERSIONED = ("name", "timeout")  # they change no score

Run = Callable[[Subject, float], Awaitable[Results]]


@dataclass
class Evaluator:
    name: str
    version: str
    settings: Settings
    takes: dict[str, bool]  # `baseline` and `reference` where it takes them, and whether it can't do without
    run: Run

    async def score(self, subject: Subject) -> list[Score]:
        return to_scores(await self._results(subject), self.name, self.version, self.settings)

    async def _results(self, subject: Subject) -> Results:
        for extra, required in self.takes.items():
            if required and subject.extras[extra] is None:
                return unjudged(f"needs a {extra}, and this case has none")
        if subject.first == []:
            return unjudged("there are no cases")
        seconds = self.settings.get("timeout", DEFAULT_TIMEOUT)
        try:
            return await self.run(subject, seconds)
        except TimeoutError:
            return unjudged(f"timed out after {seconds:g} s; raise its `timeout` if it needs longer")
        except Exception as error:
            return from_exception(error)


class Panel:
    """Scoring never raises: whatever goes wrong is a Score with an `error`. Calls may overlap."""

    def __init__(self, evaluators: Sequence[Evaluator], pool: Pool) -> None:
        self.evaluators = [item for item in evaluators if not item.settings.get("summary")]
        self.summaries = [item for item in evaluators if item.settings.get("summary")]
        self.versions = {item.name: item.version for item in evaluators}
        self._pool = pool

    async def score(self, session: Session, baseline: Session | None = None, reference: Json = None) -> list[Score]:
        return await _score_all(self.evaluators, Subject(session, baseline, reference))

    async def summarise(self, cases: Iterable[ScoredCase]) -> list[Score]:
        """Score one side of a whole run. Give every case once, whatever became of it."""
        return await _score_all(self.summaries, Subject(list(cases)))

    def close(self) -> None:
        """End the workers now, rather than when the panel is collected."""
        self._pool.close()


def load_panel(specs: Iterable[EvaluatorSpec], folder: Path) -> Panel:
    """Raise UsageError for any spec that could not be called. Paths are relative to `folder`."""
    folder = folder.resolve()
    pool = Pool(folder)
    try:
        return Panel(_load_all(specs, folder, pool), pool)
    except BaseException:
        pool.close()
        raise


async def _score_all(evaluators: Sequence[Evaluator], subject: Subject) -> list[Score]:
    return [score for scores in await asyncio.gather(*(item.score(subject) for item in evaluators)) for score in scores]


def _load_all(specs: Iterable[Json], folder: Path, pool: Pool) -> list[Evaluator]:
    evaluators = [_load(read_spec(entry), folder, pool) for entry in specs]
    uses: Counter[str] = Counter()
    for item in sorted(evaluators, key=lambda item: "name" not in item.settings):
        uses[item.name] += 1
        if uses[item.name] > 1:
            if "name" in item.settings:
                raise UsageError(f"Two evaluators are named {item.name!r}. Give each a `name` of its own.")
            item.name += f"#{uses[item.name]}"
    return evaluators


def _load(spec: Spec, folder: Path, pool: Pool) -> Evaluator:
    run: Run
    if spec.target in COMPOSITES:
        description, run = _composite(spec, folder, pool)
    elif ":" in spec.target or find_builtin(spec.target).isolated:
        index, description = pool.add(spec)
        run = partial(_run_in_worker, pool, index, description)
    else:
        function, description = bind_builtin(spec, folder)
        run = partial(_run_here, function, description)
    settings = description.settings | spec.settings
    if settings.get("summary") and any(description.takes.values()):
        raise UsageError(f"Summary evaluator {spec.target} takes the cases alone; each case holds its reference.")
    version = digest([description.version, {key: value for key, value in settings.items() if key not in _UNVERSIONED}])
    return Evaluator(settings.get("name", description.name), version, settings, description.takes, run)


def _composite(spec: Spec, folder: Path, pool: Pool) -> tuple[Description, Run]:
    if not (isinstance(spec.parameters, list) and spec.parameters):
        raise UsageError(f"Evaluator {spec.target} takes a list of evaluators.")
    parts = _load_all(spec.parameters, folder, pool)
    if len(levels := {part.settings.get("summary", False) for part in parts}) > 1:
        raise UsageError(f"Evaluator {spec.target} mixes summary evaluators with those of one session. Separate them.")

    async def run(subject: Subject, _seconds: float) -> Results:
        scored = await asyncio.gather(*(part.score(subject) for part in parts))
        weights = [part.settings.get("weight", 1.0) for part in parts]
        return {"": COMPOSITES[spec.target](list(zip(scored, weights, strict=True)))}

    settings = Settings(summary=levels.pop())
    version = digest([spec.target, [part.version for part in parts]])
    takes = {extra: False for part in parts for extra in part.takes}
    return Description(spec.target, version, settings, takes), run


async def _run_in_worker(pool: Pool, index: int, description: Description, subject: Subject, seconds: float) -> Results:
    return await pool.call(index, subject.encoded(description.takes), seconds)


async def _run_here(
    function: Callable[..., object], description: Description, subject: Subject, seconds: float
) -> Results:
    returned = function(subject.first, **subject.given(description.takes))
    return from_returned(await asyncio.wait_for(returned, seconds) if inspect.isawaitable(returned) else returned)
