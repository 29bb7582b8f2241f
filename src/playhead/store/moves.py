"""A session that joined another: its old id still finds it, and its tags go with it."""

from collections.abc import Collection, Iterable

from sqlalchemy import Connection, delete, insert, select, update

from playhead.store.database import chunks
from playhead.store.schema import moves, tags


def record_moves(connection: Connection, moved: Iterable[tuple[str, str]], emptied: Collection[str]) -> None:
    """Earlier moves are carried forward, so that no reader has a chain to follow."""
    for old_id, new_id in moved:
        sources = {old_id, *former_ids(connection, [old_id])} - {new_id, *former_ids(connection, [new_id])}
        if sources:
            connection.execute(insert(moves), [{"old_id": source, "new_id": new_id} for source in sources])
        if old_id in emptied:
            held = select(tags.c.tag).where(tags.c.session_id == new_id)
            carried = update(tags).where(tags.c.session_id == old_id, tags.c.tag.not_in(held))
            connection.execute(carried.values(session_id=new_id))
    for old_id in emptied:
        connection.execute(delete(tags).where(tags.c.session_id == old_id))


def former_ids(connection: Connection, ids: Iterable[str]) -> list[str]:
    """The sessions that any of these took a trace from."""
    found = select(moves.c.old_id).distinct()
    return [old for some in chunks(list(ids)) for old in connection.scalars(found.where(moves.c.new_id.in_(some)))]
