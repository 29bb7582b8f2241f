"""Removing sessions: for good, with every copy of them, or only from the store's own rows."""

import time
from collections.abc import Collection, Sequence

from msgspec import Struct
from sqlalchemy import Connection, delete, insert, select, update

from playhead.session.errors import NotFoundError
from playhead.store import index, lookup, schema, search
from playhead.store.codec import compress, decompress
from playhead.store.database import Database, chunks
from playhead.store.members import drop_unused_cases
from playhead.store.moves import former_ids
from playhead.store.runs import erase_results
from playhead.store.schema import bundles, erased, fragments, members, moves, outbox, results, traces

# Whatever else is kept by session id goes with the session, so a new table can't be forgotten.
_ABOUT_A_SESSION = [
    table
    for table in schema.metadata.tables.values()
    if "session_id" in table.c and table not in (members, results, erased)
]


class Erasure(Struct, kw_only=True):
    sessions: list[str]
    cohorts: list[str] = []  # the names of those that held a copy
    runs: list[str] = []


def erase_sessions(database: Database, references: Sequence[str]) -> Erasure:
    with database.writing() as connection:
        ids = list(dict.fromkeys(_erasable(connection, reference) for reference in references))
        cohorts: set[str] = set()
        runs: set[str] = set()
        trace_ids: set[bytes] = set()
        for some in chunks([*{*ids, *former_ids(connection, ids)}]):
            cohorts |= _erase_members(connection, some)
            runs |= erase_results(connection, some)
            connection.execute(delete(erased).where(erased.c.session_id.in_(some)))
            connection.execute(insert(erased), [{"session_id": each, "erased_ns": time.time_ns()} for each in some])
        for some in chunks(ids):
            held = traces.c.key.in_(some)
            trace_ids.update(connection.scalars(select(traces.c.trace_id).where(held)))
            connection.execute(delete(fragments).where(fragments.c.trace_id.in_(select(traces.c.trace_id).where(held))))
            connection.execute(update(traces).where(held).values(key=None, dialects=None))
            remove_bundles(connection, some)
        _erase_from_outbox(connection, trace_ids)
        search.forget_removed_words(connection)
    database.drop_deleted_rows()
    return Erasure(sessions=ids, cohorts=sorted(cohorts), runs=sorted(runs))


def remove_bundles(connection: Connection, keys: Sequence[str]) -> None:
    """With their index entries, tags, scores and reviews. Cohorts and runs keep their copies."""
    numbers = connection.scalars(delete(bundles).where(bundles.c.key.in_(keys)).returning(bundles.c.number)).all()
    index.remove_entries(connection, numbers)
    for some in chunks([*keys, *former_ids(connection, keys)]):
        for table in _ABOUT_A_SESSION:
            connection.execute(delete(table).where(table.c.session_id.in_(some)))
    connection.execute(delete(moves).where(moves.c.new_id.in_(keys)))


def _erasable(connection: Connection, reference: str) -> str:
    """A session can outlive its spans, in a run."""
    try:
        return lookup.session_id(connection, reference)
    except NotFoundError:
        copies = (select(table.c.session_id).where(table.c.session_id == reference) for table in (members, results))
        if any(connection.scalar(copy.limit(1)) for copy in copies):
            return reference
        raise


def _erase_members(connection: Connection, ids: Sequence[str]) -> set[str]:
    copies = (members.c.session_id.in_(ids), members.c.digest.is_not(None))
    held = connection.execute(select(members.c.name, members.c.digest).where(*copies)).all()
    connection.execute(update(members).where(*copies).values(digest=None))
    drop_unused_cases(connection, [digest for _, digest in held])
    return {name for name, _ in held}


def _erase_from_outbox(connection: Connection, trace_ids: Collection[bytes]) -> None:
    from playhead.otlp.signals import LOGS, TRACES

    for signal in (TRACES, LOGS):
        for parcel_id in connection.scalars(
            select(outbox.c.id).where(outbox.c.queue.endswith(f"/{signal.name}"))
        ).all():
            this = outbox.c.id == parcel_id
            request = signal.request.FromString(
                decompress(connection.execute(select(outbox.c.data).where(this)).scalar_one())
            )
            before = signal.count(request)
            for items in signal.item_lists(request):
                for position in reversed([n for n, item in enumerate(items) if item.trace_id in trace_ids]):
                    del items[position]
            if not signal.count(request):
                connection.execute(delete(outbox).where(this))
            elif signal.count(request) < before:
                data = request.SerializeToString()
                connection.execute(update(outbox).where(this).values(size=len(data), data=compress(data)))
