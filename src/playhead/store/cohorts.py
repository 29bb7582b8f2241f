"""Cohorts: named, numbered versions of frozen cases. No version ever changes, except by an erasure."""

import itertools
import time
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct
from sqlalchemy import Connection, delete, func, select, update

from playhead.session.cases import Case, Cohort
from playhead.session.cohort_file import decode_case
from playhead.session.errors import NotFoundError, UsageError
from playhead.store import lookup
from playhead.store.codec import decompress
from playhead.store.database import Database
from playhead.store.index import LONGEST_VALUE
from playhead.store.members import (
    Frozen,
    Member,
    drop_unused_cases,
    freeze,
    held_by,
    members_of,
    store_cases,
    write_version,
)
from playhead.store.moves import former_ids
from playhead.store.names import checked_name
from playhead.store.schema import cases, cohorts, members
from playhead.store.scopes import scope
from playhead.store.sessions import Sessions


class CohortVersion(Struct, kw_only=True):
    name: str
    version: int
    digest: str
    size: int  # with those since erased
    erased: int = 0
    label: str | None = None
    created_ns: int = 0
    new: bool = False  # whether the call that returned it made it

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version}"


class Cohorts:
    """A `reference` is a name (its newest version), name@2 or name@label.

    A change that would leave the content as it is makes no version, and returns the newest.
    """

    def __init__(self, database: Database, sessions: Sessions) -> None:
        self._database = database
        self._sessions = sessions

    @scope("write")
    def create(self, name: str, sessions: Sequence[str], label: str | None = None) -> CohortVersion:
        """A version that holds just these sessions, as they are now."""
        read_ns = time.time_ns()
        return self._write(name, self._freeze(sessions), read_ns, label, keep=False)

    @scope("write")
    def add(self, name: str, sessions: Sequence[str], label: str | None = None) -> CohortVersion:
        """The cohort is made if need be. A session that it already holds is frozen afresh."""
        read_ns = time.time_ns()
        return self._write(name, self._freeze(sessions), read_ns, label, keep=True)

    @scope("write")
    def put(self, name: str, sessions: Sequence[str]) -> CohortVersion:
        """Add to a cohort, making it if there is none."""
        try:
            return self.add(name, sessions)
        except NotFoundError:
            return self.create(name, sessions)

    @scope("write")
    def save(self, name: str, given: Sequence[Case], label: str | None = None, keep: bool = False) -> CohortVersion:
        """A version of ready cases, such as a dataset's. With `keep` they join the newest version's."""
        for case_id, count in Counter(case.id for case in given).items():
            if count > 1 or len(case_id) > LONGEST_VALUE:
                rule = f"an id of its own, of at most {LONGEST_VALUE} characters"
                raise UsageError(f"{case_id[:LONGEST_VALUE]!r} can't be a case's id here. Give each case {rule}.")
        return self._write(name, [freeze(case) for case in given], time.time_ns(), label, keep)

    @scope("write")
    def remove(self, name: str, references: Sequence[str], label: str | None = None) -> CohortVersion:
        """Each is a case's id or the start of it, or anything else that names its session."""
        _check(name, label)
        with self._database.writing() as connection:
            newest = _version(connection, name).version
            before = members_of(connection, name, newest)
            held = {member.case_id for member in before}
            unwanted = {case for each in references for case in _case_ids(connection, name, held, each)}
            after = [member for member in before if member.digest and member.case_id not in unwanted]
            return _follow(connection, name, newest, before, after, label)

    @scope("write")
    def label(self, reference: str, label: str | None) -> CohortVersion:
        """A label names one version of a cohort, so it leaves any other that has it. None takes it off."""
        with self._database.writing() as connection:
            found = _version(connection, reference)
            _check(found.name, label)
            _set_label(connection, found.name, found.version, label)
            return _version(connection, found.reference)

    @scope("write")
    def delete(self, name: str) -> None:
        """Every version. The sessions stay."""
        _check(name, None)
        with self._database.writing() as connection:
            _version(connection, name)
            digests = connection.scalars(delete(members).where(members.c.name == name).returning(members.c.digest))
            drop_unused_cases(connection, [digest for digest in digests.all() if digest])
            connection.execute(delete(cohorts).where(cohorts.c.name == name))

    @scope("read")
    def get(self, reference: str) -> Cohort:
        with self._database.reading() as connection:
            found = _version(connection, reference)
            cohort = Cohort(
                name=found.name,
                version=found.version,
                digest=found.digest,
                label=found.label,
                created_ns=found.created_ns,
            )
            held = select(members.c.case_id, cases.c.data).where(held_by(found.name, found.version))
            joined = held.outerjoin_from(members, cases, cases.c.digest == members.c.digest)
            for case_id, data in connection.execute(joined.order_by(members.c.position)):
                if data is None:
                    cohort.erased.append(case_id)
                else:
                    cohort.cases.append(decode_case(decompress(data)))
            return cohort

    @scope("read")
    def version(self, reference: str) -> CohortVersion:
        with self._database.reading() as connection:
            return _version(connection, reference)

    @scope("read")
    def case_ids(self, reference: str) -> list[str]:
        """In order, with those since erased."""
        with self._database.reading() as connection:
            found = _version(connection, reference)
            return [member.case_id for member in members_of(connection, found.name, found.version)]

    @scope("read")
    def versions(self, name: str) -> list[CohortVersion]:
        """Newest first."""
        with self._database.reading() as connection:
            found = _VERSIONS.where(cohorts.c.name == _version(connection, name).name)
            return [CohortVersion(**row) for row in connection.execute(found).mappings()]

    def _freeze(self, references: Sequence[str]) -> list[Frozen]:
        sessions = self._sessions.load(self._sessions.resolve(references))
        return [freeze(Case(id=session.id, session=session)) for session in sessions]

    def _write(self, name: str, frozen: list[Frozen], read_ns: int, label: str | None, keep: bool) -> CohortVersion:
        _check(name, label)
        with self._database.writing() as connection:
            frozen = store_cases(connection, frozen, read_ns)
            newest = connection.scalar(select(func.max(cohorts.c.version)).where(cohorts.c.name == name)) or 0
            before = members_of(connection, name, newest)
            after = {member.case_id: member for member in before if keep and member.digest}
            positions = itertools.count(before[-1].position + 1 if keep and before else 0)
            for each in frozen:
                after[each.case_id] = each.at(
                    after[each.case_id].position if each.case_id in after else next(positions)
                )
            return _follow(connection, name, newest, before, [*after.values()], label)

    @scope("read")
    def list(self) -> list[CohortVersion]:
        """The newest version of each, by name."""
        later = cohorts.alias("later")
        newest = select(func.max(later.c.version)).where(later.c.name == cohorts.c.name).scalar_subquery()
        with self._database.reading() as connection:
            found = connection.execute(_VERSIONS.where(cohorts.c.version == newest))
            return [CohortVersion(**row) for row in found.mappings()]


_ERASED = select(func.count()).where(held_by(cohorts.c.name, cohorts.c.version), members.c.digest.is_(None))
_VERSIONS = select(cohorts, _ERASED.label("erased")).order_by(cohorts.c.name, cohorts.c.version.desc())


def _version(connection: Connection, reference: str) -> CohortVersion:
    name, pinned, pin = reference.partition("@")
    named = _VERSIONS.where(cohorts.c.name == name).limit(1)
    number = pin.isdecimal() and len(pin) < 10
    wanted = named.where(cohorts.c.version == int(pin) if number else cohorts.c.label == pin) if pinned else named
    if row := connection.execute(wanted).mappings().first():
        return CohortVersion(**row)
    if newest := connection.execute(named).first():
        remedy = f"Its newest is {newest.version}; `playhead cohort list {name}` shows them all."
        raise NotFoundError(f"The cohort {name} has no version {pin!r}. {remedy}")
    raise NotFoundError(
        f"No cohort is named {name!r}. `playhead cohort list` shows them, and `playhead cohort create` makes one."
    )


def _follow(
    connection: Connection, name: str, newest: int, before: list[Member], after: list[Member], label: str | None
) -> CohortVersion:
    if not after:
        raise UsageError(f"The cohort {name} would be empty, and could test nothing. Choose at least one session.")
    changed = [member.digest for member in before] != [member.digest for member in after]
    version = write_version(connection, name, newest, before, after) if changed else newest
    if label is not None:
        _set_label(connection, name, version, label)
    found = _version(connection, f"{name}@{version}")
    found.new = changed
    return found


def _set_label(connection: Connection, name: str, version: int, label: str | None) -> None:
    of_cohort = update(cohorts).where(cohorts.c.name == name)
    if label is not None:
        connection.execute(of_cohort.where(cohorts.c.label == label).values(label=None))
    connection.execute(of_cohort.where(cohorts.c.version == version).values(label=label))


def _check(name: str, label: str | None) -> None:
    """An experiment's `cohort:` must be able to tell a name from a file, and a label from a number."""
    checked_name(name, "cohort", without="@/\\")
    if label is not None and checked_name(label, "label", without="@/\\").isdecimal():
        raise UsageError(f"The label {label} would read as a version number. Put a letter in it, as in v{label}.")


def _case_ids(connection: Connection, name: str, held: set[str], reference: str) -> set[str]:
    if reference in held:
        return {reference}
    if reference and (started := [case_id for case_id in held if case_id.startswith(reference)]):
        return {lookup.only(started, reference, "case")}
    try:
        session_id = lookup.session_id(connection, reference)
        if found := held & {session_id, *former_ids(connection, [session_id])}:
            return found
    except NotFoundError:
        pass
    raise NotFoundError(f"The cohort {name} holds no case {reference!r}. `playhead cohort show {name}` lists them.")
