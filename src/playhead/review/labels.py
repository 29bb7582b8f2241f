"""From several reviewers' labels to one answer for each session."""

from collections import Counter, defaultdict
from statistics import fmean
from typing import TYPE_CHECKING

from playhead.session.cases import Case
from playhead.session.errors import UsageError
from playhead.session.reviews import Answer

if TYPE_CHECKING:
    from playhead.store import Store


def agreed_answers(store: "Store", name: str, with_models: bool = False) -> dict[str, dict[str, Answer]]:
    """By session and question: the majority's choice, or the mean. A tie is no answer."""
    given: dict[tuple[str, str], list[Answer]] = defaultdict(list)
    for label in store.reviews.export(name)[0]:
        if with_models or label.by == "person":
            for question, answer in label.answers.items():
                given[label.session_id, question].append(answer)
    agreed: dict[str, dict[str, Answer]] = defaultdict(dict)
    for (session_id, question), answers in given.items():
        (commonest, votes), *others = Counter(answers).most_common(2)
        if not isinstance(commonest, str):
            agreed[session_id][question] = fmean(map(float, answers))
        elif not others or others[0][1] < votes:
            agreed[session_id][question] = commonest
    if not agreed:
        raise UsageError(f"{name} has no labels from people yet. To use models' labels too, pass --with-models.")
    return agreed


def labelled_cases(store: "Store", name: str, with_models: bool = False) -> list[Case]:
    """Each one's reference is an object of its answers."""
    agreed = agreed_answers(store, name, with_models)
    return [Case(id=each.id, session=each, reference=agreed[each.id]) for each in store.sessions.load(list(agreed))]
