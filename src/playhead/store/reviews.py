"""Investigations and their queues. Whatever takes a `reviewer` shows only what that reviewer may see."""

import secrets
import time

import msgspec
from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, and_, delete, exists, func, insert, or_, select, update

from playhead.session.errors import NotFoundError, UsageError
from playhead.session.reviews import MOST_CHARACTERS, Investigation, Item, Label, Note, Phase, Progress
from playhead.store.codec import encode
from playhead.store.database import Database, chunks
from playhead.store.schema import investigations, notes, review_items, reviews, sessions
from playhead.store.scopes import scope

RESERVATION_NS = 30 * 60 * 10**9
_LONGEST_REVIEWER = 200

_OF_ITEM = and_(
    reviews.c.investigation == review_items.c.investigation, reviews.c.session_id == review_items.c.session_id
)


class Reviews:
    def __init__(self, database: Database) -> None:
        self._database = database

    @scope("write")
    def create(self, investigation: Investigation, session_ids: list[str]) -> Investigation:
        investigation.check()
        made = replace(investigation, created_ns=time.time_ns())
        with self._database.writing() as connection:
            if connection.scalar(select(exists().where(investigations.c.name == made.name))):
                raise UsageError(f"There is already an investigation named {made.name}. Choose another name.")
            connection.execute(insert(investigations).values(name=made.name, data=encode(made)))
            _enqueue(connection, made.name, session_ids)
        return made

    @scope("read")
    def get(self, name: str) -> Investigation:
        with self._database.reading() as connection:
            return _get(connection, name)

    @scope("read")
    def progress(self, name: str | None = None) -> list[Progress]:
        """Of one investigation, or of all, newest first."""
        with self._database.reading() as connection:
            names = list(connection.scalars(select(investigations.c.name))) if name is None else [name]
            found = [_progress(connection, _get(connection, each)) for each in names]
        return sorted(found, key=lambda progress: -progress.investigation.created_ns)

    @scope("write")
    def set_phase(self, name: str, phase: Phase) -> Investigation:
        with self._database.writing() as connection:
            changed = replace(_get(connection, name), phase=phase)
            connection.execute(update(investigations).where(investigations.c.name == name).values(data=encode(changed)))
        return changed

    @scope("write")
    def delete(self, name: str) -> None:
        """With its labels and notes."""
        with self._database.writing() as connection:
            _get(connection, name)
            connection.execute(delete(investigations).where(investigations.c.name == name))
            for table in (review_items, reviews, notes):
                connection.execute(delete(table).where(table.c.investigation == name))

    @scope("write")
    def enqueue(self, name: str, session_ids: list[str]) -> int:
        """Return how many of the sessions were new to the queue."""
        with self._database.writing() as connection:
            if _get(connection, name).phase == "closed":
                raise UsageError(f"Investigation {name} is closed. Run `playhead review open {name}`.")
            return _enqueue(connection, name, session_ids)

    @scope("read")
    def items(self, name: str, limit: int | None = None, offset: int = 0) -> list[Item]:
        queue = select(review_items.c.session_id).where(review_items.c.investigation == name)
        page = queue.order_by(review_items.c.position).limit(limit).offset(offset)
        with self._database.reading() as connection:
            wanted = _get(connection, name).reviewers
            items = {session_id: Item(session_id=session_id) for session_id in connection.scalars(page)}
            states = select(reviews.c.session_id, reviews.c.reviewer, reviews.c.state, reviews.c.expires_ns)
            for chunk in chunks(list(items)):
                chosen = states.where(reviews.c.investigation == name, reviews.c.session_id.in_(chunk))
                for session_id, reviewer, state, expires_ns in connection.execute(chosen.order_by(reviews.c.reviewer)):
                    item = items[session_id]
                    if state == "person":
                        item.labelled_by.append(reviewer)
                        item.done = len(item.labelled_by) >= wanted
                    elif state == "skipped":
                        item.skipped_by.append(reviewer)
                    elif state == "reserved" and expires_ns > time.time_ns():
                        item.reserved_by.append(reviewer)
        return list(items.values())

    @scope("write")
    def reserve(self, name: str, reviewer: str) -> str | None:
        """The session that this reviewer holds, or else the next that needs them. None when there is no such one."""
        _check_reviewer(reviewer)
        now = time.time_ns()
        mine = and_(reviews.c.investigation == name, reviews.c.reviewer == reviewer)
        taken = select(func.count()).where(_OF_ITEM, or_(reviews.c.state == "person", reviews.c.expires_ns > now))
        with self._database.writing() as connection:
            wanted = _get_open(connection, name).reviewers
            session_id = connection.scalar(select(reviews.c.session_id).where(mine, reviews.c.expires_ns > now))
            connection.execute(delete(reviews).where(mine, reviews.c.state == "reserved"))
            session_id = session_id or connection.scalar(
                select(review_items.c.session_id)
                .where(review_items.c.investigation == name, taken.scalar_subquery() < wanted)
                .where(~exists().where(_OF_ITEM, reviews.c.reviewer == reviewer))
                .order_by(review_items.c.position)
                .limit(1)
            )
            if session_id is not None:
                _put(connection, name, session_id, reviewer, state="reserved", expires_ns=now + RESERVATION_NS)
            return str(session_id) if session_id else None

    @scope("write")
    def release(self, name: str, session_id: str, reviewer: str, skip: bool = False) -> None:
        """Hand a session back to the queue. With `skip`, this reviewer is not offered it again."""
        _check_reviewer(reviewer)
        with self._database.writing() as connection:
            _check_queued(connection, _get_open(connection, name), session_id)
            row = _review(name, session_id, reviewer)
            connection.execute(delete(reviews).where(row, reviews.c.state == "reserved"))
            if skip and not connection.scalar(select(exists().where(row))):
                _put(connection, name, session_id, reviewer, state="skipped")

    @scope("write")
    def add_labels(self, name: str, labels: list[Label]) -> list[Label]:
        """All or none. Each replaces its reviewer's earlier one, and is kept even if its reservation ran out."""
        stored = []
        with self._database.writing() as connection:
            investigation = _get_open(connection, name)
            for given in labels:
                _check_reviewer(given.reviewer)
                _check_queued(connection, investigation, given.session_id)
                label = replace(given, answers=investigation.read_answers(given.answers), created_ns=time.time_ns())
                row = _review(name, label.session_id, label.reviewer)
                if label.by == "model" and connection.scalar(select(reviews.c.state).where(row)) == "person":
                    raise UsageError(
                        f"{label.reviewer} labelled {label.session_id} as a person. Name the model instead."
                    )
                _put(connection, name, label.session_id, label.reviewer, state=label.by, label=encode(label))
                stored.append(label)
        return stored

    @scope("read")
    def labels(self, name: str, reviewer: str, session_id: str | None = None) -> list[Label]:
        with self._database.reading() as connection:
            only = reviewer if _get(connection, name).hides_answers else None
            return _labels(connection, name, session_id, only)

    @scope("write")
    def add_note(self, name: str, note: Note) -> Note:
        """`review.pin_note` checks the pin against the session first."""
        _check_reviewer(note.reviewer)
        if not 0 < len(note.text.strip()) <= MOST_CHARACTERS:
            raise UsageError(f"A note needs text, of at most {MOST_CHARACTERS:,} characters.")
        made = replace(note, id=secrets.token_hex(8), created_ns=time.time_ns())
        with self._database.writing() as connection:
            _check_queued(connection, _get_open(connection, name), note.session_id)
            row = {"id": made.id, "investigation": name, "session_id": made.session_id, "data": encode(made)}
            connection.execute(insert(notes).values(row))
        return made

    @scope("write")
    def delete_note(self, name: str, note_id: str, reviewer: str) -> None:
        with self._database.writing() as connection:
            _get_open(connection, name)
            data = connection.scalar(select(notes.c.data).where(notes.c.id == note_id, notes.c.investigation == name))
            if data is None or msgspec.json.decode(data, type=Note).reviewer != reviewer:
                raise NotFoundError(f"{reviewer} has no note {note_id} in {name}. Only its writer can delete a note.")
            connection.execute(delete(notes).where(notes.c.id == note_id))

    @scope("read")
    def notes(self, name: str, reviewer: str, session_id: str | None = None) -> list[Note]:
        with self._database.reading() as connection:
            hidden = _get(connection, name).hides_answers
            return [note for note in _notes(connection, name, session_id) if not hidden or note.reviewer == reviewer]

    @scope("write")
    def export(self, name: str, unblind: bool = False) -> tuple[list[Label], list[Note]]:
        """Everyone's, in the queue's order."""
        with self._database.reading() as connection:
            if _get(connection, name).hides_answers and not unblind:
                raise UsageError(
                    f"Investigation {name} is blind and not closed, so its answers are hidden. "
                    f"Run `playhead review close {name}`, or pass --unblind."
                )
            return _labels(connection, name, None, None), _notes(connection, name, None)


def _get(connection: Connection, name: str) -> Investigation:
    data = connection.scalar(select(investigations.c.data).where(investigations.c.name == name))
    if data is None:
        raise NotFoundError(f"There is no investigation named {name!r}. `playhead review list` shows them.")
    return msgspec.json.decode(data, type=Investigation)


def _get_open(connection: Connection, name: str) -> Investigation:
    investigation = _get(connection, name)
    if investigation.phase != "open":
        state = "a draft" if investigation.phase == "draft" else "closed"
        raise UsageError(f"Investigation {name} is {state}. Run `playhead review open {name}`.")
    return investigation


def _check_reviewer(reviewer: str) -> None:
    if not reviewer.strip() or len(reviewer) > _LONGEST_REVIEWER:
        raise UsageError(f"A reviewer needs a name, of at most {_LONGEST_REVIEWER} characters.")


def _check_queued(connection: Connection, investigation: Investigation, session_id: str) -> None:
    item = exists().where(review_items.c.investigation == investigation.name, review_items.c.session_id == session_id)
    if not connection.scalar(select(item)):
        raise NotFoundError(f"Session {session_id} is not in {investigation.name}. Add it with `playhead review add`.")


def _enqueue(connection: Connection, name: str, session_ids: list[str]) -> int:
    here = review_items.c.investigation == name
    last: int = connection.scalar(select(func.max(review_items.c.position)).where(here)) or 0
    new: list[str] = []
    for chunk in chunks(list(dict.fromkeys(session_ids))):
        if unknown := set(chunk) - set(connection.scalars(select(sessions.c.id).where(sessions.c.id.in_(chunk)))):
            raise NotFoundError(f"There is no session {min(unknown)}. `playhead sessions list` shows them.")
        queued = select(review_items.c.session_id).where(here, review_items.c.session_id.in_(chunk))
        known = set(connection.scalars(queued))
        new += [session_id for session_id in chunk if session_id not in known]
    if new:
        rows = [{"investigation": name, "session_id": each, "position": at} for at, each in enumerate(new, last + 1)]
        connection.execute(insert(review_items), rows)
    return len(new)


def _review(name: str, session_id: str, reviewer: str) -> ColumnElement[bool]:
    return and_(reviews.c.investigation == name, reviews.c.session_id == session_id, reviews.c.reviewer == reviewer)


def _put(connection: Connection, name: str, session_id: str, reviewer: str, **values: object) -> None:
    connection.execute(delete(reviews).where(_review(name, session_id, reviewer)))
    connection.execute(insert(reviews).values(investigation=name, session_id=session_id, reviewer=reviewer, **values))


def _progress(connection: Connection, investigation: Investigation) -> Progress:
    here = reviews.c.investigation == investigation.name
    queued = select(func.count()).where(review_items.c.investigation == investigation.name)
    by_state = select(reviews.c.state, func.count()).where(here).group_by(reviews.c.state)
    labelled = select(reviews.c.session_id).where(here, reviews.c.state == "person").group_by(reviews.c.session_id)
    done = select(func.count()).select_from(labelled.having(func.count() >= investigation.reviewers).subquery())
    counts = {state: count for state, count in connection.execute(by_state)}  # noqa: C416 (a result has `keys`)
    return Progress(
        investigation=investigation,
        sessions=connection.execute(queued).scalar_one(),
        done=connection.execute(done).scalar_one(),
        person_labels=counts.get("person", 0),
        model_labels=counts.get("model", 0),
    )


def _labels(connection: Connection, name: str, session_id: str | None, reviewer: str | None) -> list[Label]:
    found = select(reviews.c.label).where(_OF_ITEM, reviews.c.investigation == name, reviews.c.label.is_not(None))
    if session_id is not None:
        found = found.where(reviews.c.session_id == session_id)
    if reviewer is not None:
        found = found.where(reviews.c.reviewer == reviewer)
    found = found.order_by(review_items.c.position, reviews.c.reviewer)
    return [msgspec.json.decode(data, type=Label) for data in connection.scalars(found)]


def _notes(connection: Connection, name: str, session_id: str | None) -> list[Note]:
    found = select(notes.c.data).where(notes.c.investigation == name)
    if session_id is not None:
        found = found.where(notes.c.session_id == session_id)
    read = (msgspec.json.decode(data, type=Note) for data in connection.scalars(found))
    return sorted(read, key=lambda note: note.created_ns)
