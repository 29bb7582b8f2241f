"""OTLP requests that wait to be forwarded. Each stays until it is `done`, so it is sent at least once."""

import time
from collections.abc import Iterable, Sequence

from sqlalchemy import delete, func, select, update

from playhead.store.codec import compress, decompress
from playhead.store.database import Database, chunks
from playhead.store.schema import outbox

MOST_TAKEN = 500


class Outbox:
    """A queue is named "<destination>/<signal>", and holds serialised export requests of that signal."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def take(self, queue: str, max_bytes: int, lease_seconds: float) -> list[tuple[int, bytes]]:
        """The oldest that nobody holds, with their ids: at least one if any waits. They are held for the lease."""
        free = (outbox.c.queue == queue, outbox.c.taken_until_ns <= time.time_ns())
        oldest = select(outbox.c.id, outbox.c.size).where(*free).order_by(outbox.c.id).limit(MOST_TAKEN)
        with self._database.reading() as connection:
            if connection.execute(oldest.limit(1)).first() is None:
                return []
            ids: list[int] = []
            with self._database.exclusively(connection):
                for parcel_id, size in connection.execute(oldest).all():
                    max_bytes -= size
                    if max_bytes >= 0 or not ids:
                        ids.append(parcel_id)
                until_ns = time.time_ns() + int(lease_seconds * 1e9)
                connection.execute(update(outbox).where(outbox.c.id.in_(ids)).values(taken_until_ns=until_ns))
            taken = select(outbox.c.id, outbox.c.data).where(outbox.c.id.in_(ids)).order_by(outbox.c.id)
            return [(parcel_id, decompress(data)) for parcel_id, data in connection.execute(taken)]

    def done(self, ids: Sequence[int]) -> None:
        with self._database.writing() as connection:
            for some in chunks(ids):
                connection.execute(delete(outbox).where(outbox.c.id.in_(some)))

    def release(self, ids: Sequence[int]) -> None:
        """End the lease, so that any replica may take them again."""
        with self._database.writing() as connection:
            for some in chunks(ids):
                connection.execute(update(outbox).where(outbox.c.id.in_(some)).values(taken_until_ns=0))

    def backlog(self) -> dict[str, int]:
        """Requests by queue, including those that are held."""
        with self._database.reading() as connection:
            return dict(connection.execute(select(outbox.c.queue, func.count()).group_by(outbox.c.queue)).all())


def parcel_rows(outgoing: Iterable[tuple[str, bytes]]) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    previous, packed = None, b""
    for queue, data in outgoing:
        if data is not previous:  # several destinations get the same request
            previous, packed = data, compress(data)
        rows.append({"queue": queue, "taken_until_ns": 0, "size": len(data), "data": packed})
    return rows
