"""Scores of recorded sessions. Those of replays belong to their runs."""

import time
from collections.abc import Sequence

import msgspec
from sqlalchemy import delete, insert, select, tuple_, update

from playhead.session.scores import Score
from playhead.store import lookup
from playhead.store.codec import encode
from playhead.store.database import Database, chunks
from playhead.store.index import LONGEST_VALUE
from playhead.store.outbox import parcel_rows
from playhead.store.schema import outbox, scores
from playhead.store.scopes import scope
from playhead.store.sessions import Sessions

_decoder = msgspec.json.Decoder(Score)
_KEY = tuple_(scores.c.session_id, scores.c.name, scores.c.version)


class Scores:
    def __init__(self, database: Database, sessions: Sessions) -> None:
        self._database = database
        self._sessions = sessions

    @scope("write")
    def add(self, reference: str, given: Sequence[Score]) -> None:
        """Each replaces the session's score of the same name and version. Other versions are kept."""
        by_name = {score.name[:LONGEST_VALUE]: score for score in given}
        if not by_name:
            return
        self._sessions.resolve([reference])
        with self._database.writing() as connection:
            session_id = lookup.session_id(connection, reference)  # under the lock, so that it is not being erased
            keys = [_key(session_id, score) for score in by_name.values()]
            connection.execute(delete(scores).where(scores.c.session_id == session_id, _KEY.in_(keys)))
            older = update(scores).where(scores.c.session_id == session_id, scores.c.name.in_(by_name))
            connection.execute(older.values(newest=False))
            connection.execute(insert(scores), [_row(session_id, score) for score in by_name.values()])

    @scope("read")
    def of(self, reference: str, every_version: bool = False) -> list[Score]:
        """By name, the newest version first."""
        [session_id] = self._sessions.resolve([reference])
        return self.by_session([session_id], every_version).get(session_id, [])

    @scope("read")
    def by_session(self, ids: Sequence[str], every_version: bool = False) -> dict[str, list[Score]]:
        """For those of these exact ids that have any."""
        wanted = select(scores.c.session_id, scores.c.data).order_by(scores.c.name, scores.c.created_ns.desc())
        wanted = wanted if every_version else wanted.where(scores.c.newest)
        found: dict[str, list[Score]] = {}
        with self._database.reading() as connection:
            for some in chunks(ids):
                for session_id, data in connection.execute(wanted.where(scores.c.session_id.in_(some))):
                    found.setdefault(session_id, []).append(_decoder.decode(data))
        return found

    def unforwarded(self, limit: int) -> list[tuple[str, Score]]:
        """With each one's session id."""
        found = select(scores.c.session_id, scores.c.data).where(~scores.c.forwarded).limit(limit)
        with self._database.reading() as connection:
            return [(session_id, _decoder.decode(data)) for session_id, data in connection.execute(found)]

    def forward(self, events: Sequence[tuple[str, Score, bytes]], queues: Sequence[str]) -> None:
        """Put each score's event in the outbox, unless another replica has, or the score was replaced meanwhile."""
        with self._database.writing() as connection:
            for session_id, score, event in events:
                _, name, version = _key(session_id, score)
                same = (scores.c.session_id == session_id, scores.c.name == name, scores.c.version == version)
                stored = connection.scalar(select(scores.c.data).where(*same, ~scores.c.forwarded))
                if stored and _decoder.decode(stored) == score:
                    connection.execute(update(scores).where(*same).values(forwarded=True))
                    connection.execute(insert(outbox), parcel_rows((queue, event) for queue in queues))


def _key(session_id: str, score: Score) -> tuple[str, str, str]:
    return session_id, score.name[:LONGEST_VALUE], score.version[:LONGEST_VALUE]


def _row(session_id: str, score: Score) -> dict[str, object]:
    measure = score.value if isinstance(score.value, bool | int | float) else score.passed
    return {
        **dict(zip(("session_id", "name", "version"), _key(session_id, score), strict=True)),
        "created_ns": time.time_ns(),
        "newest": True,
        "forwarded": False,
        "measure": None if measure is None or score.error is not None else float(measure),
        "passed": score.passed,
        "judged": score.error is None,
        "data": encode(score),
    }
