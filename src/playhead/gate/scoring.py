"""Scoring stored sessions as they are."""

from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec

from playhead.evaluate import Panel
from playhead.gate.tasks import for_each
from playhead.secrets import Masker
from playhead.session.cases import Case
from playhead.session.errors import NotFoundError, UsageError
from playhead.session.scores import Score
from playhead.session.summary import SessionFilter

if TYPE_CHECKING:
    from playhead.store import Store

_AT_ONCE = 16


async def score_sessions(
    panel: Panel, store: "Store", where: SessionFilter, limit: int | None = None, cohort: str | None = None
) -> dict[str, list[Score]]:
    """The scores are stored too, with each session that the store still holds."""
    scored: dict[str, list[Score]] = {}
    masker = Masker()

    async def score(case: Case) -> None:
        scored[case.id] = scores = masked_scores(await panel.score(case.session, None, case.reference), masker)
        with suppress(NotFoundError):
            store.scores.add(case.session.id, scores)

    if cohort:
        await for_each([case for case in store.cohorts.get(cohort).cases if case.recorded][:limit], score, _AT_ONCE)
    else:
        await for_each((Case(id=each.id, session=each) for each in store.sessions.each(where, limit)), score, _AT_ONCE)
    if not scored:
        raise UsageError("There is no recorded session to score. `playhead sessions list` shows what there is.")
    return scored


def masked_scores(scores: list[Score], masker: Masker) -> list[Score]:
    return msgspec.convert(masker.value(msgspec.to_builtins(scores)), list[Score])
