"""From what a user typed to a session's id."""

import contextlib
from collections.abc import Iterator, Sequence

from sqlalchemy import ColumnElement, Connection, select

from playhead.session.errors import NotFoundError, UsageError
from playhead.store.database import chunks, starts_with
from playhead.store.index import has_fact
from playhead.store.schema import moves, sessions, traces

_SHOWN = 5


def session_ids(connection: Connection, references: Sequence[str]) -> list[str]:
    """In the order given, each once."""
    known = select(sessions.c.id)
    exact = {found for some in chunks(references) for found in connection.scalars(known.where(sessions.c.id.in_(some)))}
    return list(dict.fromkeys(each if each in exact else session_id(connection, each) for each in references))


def session_id(connection: Connection, reference: str) -> str:
    """`reference` is an id, a conversation id, a trace id, an id from before a regrouping, or the start of an id."""
    for reading in _readings(reference):
        if found := connection.scalars(select(sessions.c.id).where(reading).limit(_SHOWN + 1)).all():
            return only(found, reference, "session")
    raise NotFoundError(f"No session matches {reference!r}. `playhead sessions list` shows them.")


def only(found: Sequence[str], reference: str, noun: str) -> str:
    if len(found) > 1:
        listed = ", ".join(sorted(found)[:_SHOWN]) + (" and more" if len(found) > _SHOWN else "")
        raise UsageError(f"{reference!r} matches more than one {noun}: {listed}. Give more of the id.")
    return found[0]


def _readings(reference: str) -> Iterator[ColumnElement[bool]]:
    if not reference:
        return
    yield sessions.c.id == reference
    yield has_fact("conversation", reference)
    with contextlib.suppress(ValueError):
        yield sessions.c.id.in_(select(traces.c.key).where(traces.c.trace_id == bytes.fromhex(reference)))
    yield starts_with(sessions.c.id, reference)
    yield sessions.c.id.in_(select(moves.c.new_id).where(starts_with(moves.c.old_id, reference)))
