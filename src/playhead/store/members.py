"""Which frozen cases each cohort version holds."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, exists, insert, or_, select, update

from playhead.session.cases import Case
from playhead.session.cohort_file import combined_digest, encode_case, text_digest
from playhead.store.codec import compress
from playhead.store.database import chunks
from playhead.store.schema import cases, cohorts, erased, members


class Member(NamedTuple):
    position: int
    case_id: str
    session_id: str | None
    digest: str | None  # None once erased


class Frozen(NamedTuple):
    case_id: str
    session_id: str | None
    digest: str
    data: bytes

    def at(self, position: int) -> Member:
        return Member(position, self.case_id, self.session_id, self.digest)


def freeze(case: Case) -> Frozen:
    text = encode_case(case)
    return Frozen(case.id, case.session.id if case.recorded else None, text_digest(text), compress(text))


def held_by(name: str | ColumnElement[str], version: int | ColumnElement[int]) -> ColumnElement[bool]:
    still_held = or_(members.c.last_version.is_(None), members.c.last_version >= version)
    return (members.c.name == name) & (members.c.first_version <= version) & still_held


def members_of(connection: Connection, name: str, version: int) -> list[Member]:
    found = select(*members.c[Member._fields]).where(held_by(name, version)).order_by(members.c.position)
    return [Member(*row) for row in connection.execute(found)]


def store_cases(connection: Connection, frozen: Sequence[Frozen], read_ns: int) -> list[Frozen]:
    """Return those that are stored: all but any whose session was erased after `read_ns`."""
    since = set(connection.scalars(select(erased.c.session_id).where(erased.c.erased_ns >= read_ns)))
    kept = [each for each in frozen if each.session_id not in since]
    for some in chunks(kept):
        rows = {each.digest: {"digest": each.digest, "data": each.data} for each in some}
        for known in connection.scalars(select(cases.c.digest).where(cases.c.digest.in_(rows))).all():
            del rows[known]
        if rows:
            connection.execute(insert(cases), [*rows.values()])
    return kept


def write_version(connection: Connection, name: str, newest: int, before: list[Member], after: list[Member]) -> int:
    """Follow version `newest`, which holds `before`, with one that holds `after`. Return its number."""
    version = newest + 1
    gone, added = [member.position for member in {*before} - {*after}], {*after} - {*before}
    for some in chunks(gone):
        ended = update(members).where(held_by(name, newest), members.c.position.in_(some))
        connection.execute(ended.values(last_version=newest))
    if added:
        connection.execute(insert(members), [{"name": name, "first_version": version, **m._asdict()} for m in added])
    digest = combined_digest(member.digest or "" for member in after)
    row = {"name": name, "version": version, "digest": digest, "size": len(after), "created_ns": time.time_ns()}
    connection.execute(insert(cohorts), row)
    return version


def drop_unused_cases(connection: Connection, digests: Sequence[str]) -> None:
    for some in chunks(digests):
        used = exists().where(members.c.digest == cases.c.digest)
        connection.execute(delete(cases).where(cases.c.digest.in_(some), ~used))
