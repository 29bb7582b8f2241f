"""Runs, saved case by case so that an interrupted one can resume."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection, delete, insert, select, update

from playhead.session import jsontext
from playhead.session.errors import NotFoundError
from playhead.session.runs import CaseResult, Run, RunHeader, pack_case, unpack_case
from playhead.store.codec import compress, decompress, encode
from playhead.store.database import Database, chunks, starts_with
from playhead.store.index import LONGEST_VALUE, in_range
from playhead.store.lookup import only
from playhead.store.schema import erased, results, runs
from playhead.store.scopes import scope

ERASED = "Its session was erased."
_NEWEST_FIRST = (runs.c.created_ns.desc(), runs.c.id.desc())
_WORST_FIRST = ("regressed", "unjudged", "improved", "same")
_header_decoder = msgspec.json.Decoder(RunHeader)


class Runs:
    """A `reference` is a run's id or the start of it, a name (its newest run), or `latest`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    @scope("write")
    def save(self, header: RunHeader, cases: Sequence[CaseResult] = (), scratch: bool = False) -> None:
        """Replace the header and these cases, and keep the run's other cases. Lists leave scratch runs out."""
        rows = {case.id[:LONGEST_VALUE]: _result_row(header.id, case) for case in cases}
        names = {"name": header.name[:LONGEST_VALUE], "cohort": header.cohort.name[:LONGEST_VALUE]}
        row = {"id": header.id, "created_ns": header.created_ns, "scratch": scratch, "header": _packed(header), **names}
        with self._database.writing() as connection:
            connection.execute(delete(runs).where(runs.c.id == header.id))
            connection.execute(insert(runs), row)
            for some in chunks([*rows]):
                connection.execute(delete(results).where(results.c.run_id == header.id, results.c.case_id.in_(some)))
                connection.execute(insert(results), [rows[case_id] for case_id in some])
                since = (erased.c.session_id.in_(some), erased.c.erased_ns >= header.created_ns)
                erase_results(connection, connection.scalars(select(erased.c.session_id).where(*since)).all())

    @scope("read")
    def get(self, reference: str, trials: bool = True) -> Run:
        """Without `trials` it is far smaller, and `case` gives the rest."""
        with self._database.reading() as connection:
            header = _header(connection, reference)
            found = select(results.c.data if trials else results.c.outline).where(results.c.run_id == header.id)
            cases = [_read_result(data) for data in connection.scalars(found)]
        return Run(header, sorted(cases, key=lambda case: (_WORST_FIRST.index(case.change), case.id)))

    @scope("read")
    def header(self, reference: str) -> RunHeader:
        with self._database.reading() as connection:
            return _header(connection, reference)

    @scope("read")
    def case(self, reference: str, case_reference: str) -> CaseResult:
        """`case_reference` is a case's id or the start of it."""
        with self._database.reading() as connection:
            run_id = _header(connection, reference).id
            of_run = select(results.c.case_id, results.c.data).where(results.c.run_id == run_id).limit(6)
            wanted = case_reference[:LONGEST_VALUE]
            for reading in (results.c.case_id == wanted, starts_with(results.c.case_id, wanted)):
                if found := dict(connection.execute(of_run.where(reading)).all()):
                    return _read_result(found[only([*found], case_reference, "case")])
        raise NotFoundError(f"Run {run_id} has no case {case_reference!r}. `playhead runs show {run_id}` lists them.")

    @scope("write")
    def keep(self, reference: str) -> None:
        """Make a scratch run an ordinary one."""
        with self._database.writing() as connection:
            connection.execute(update(runs).where(runs.c.id == _header(connection, reference).id).values(scratch=False))

    @scope("write")
    def delete(self, reference: str) -> None:
        with self._database.writing() as connection:
            run_id = _header(connection, reference).id
            connection.execute(delete(results).where(results.c.run_id == run_id))
            connection.execute(delete(runs).where(runs.c.id == run_id))

    @scope("read")
    def list(self, limit: int | None = None, cohort: str | None = None, scratch: bool = False) -> list[RunHeader]:
        """Newest first: the ordinary runs, or else the scratch ones."""
        found = select(runs.c.header).where(runs.c.scratch == scratch).order_by(*_NEWEST_FIRST)
        found = found if cohort is None else found.where(runs.c.cohort == cohort[:LONGEST_VALUE])
        with self._database.reading() as connection:
            newest = connection.scalars(found if limit is None else found.limit(in_range(limit)))
            return [_header_decoder.decode(decompress(data)) for data in newest]


def erase_results(connection: Connection, session_ids: Sequence[str]) -> set[str]:
    """Only how each case ended is left, so that its run's counts stay true. Return the runs' ids."""
    if not session_ids:
        return set()
    found = select(results.c.run_id, results.c.outline).where(results.c.session_id.in_(session_ids))
    held = connection.execute(found).all()
    for run_id, outline in held:
        case = _read_result(outline)
        row = _result_row(run_id, CaseResult(id=case.id, status=case.status, change=case.change, reason=ERASED))
        same = (results.c.run_id == run_id, results.c.case_id == row["case_id"])
        connection.execute(update(results).where(*same).values(row))
    return {run_id for run_id, _ in held}


def _header(connection: Connection, reference: str) -> RunHeader:
    newest = select(runs.c.id, runs.c.header).order_by(*_NEWEST_FIRST)
    ordinary = newest.where(~runs.c.scratch).limit(1)
    readings = [
        newest.where(runs.c.id == reference),
        ordinary if reference == "latest" else ordinary.where(runs.c.name == reference[:LONGEST_VALUE]),
        newest.where(starts_with(runs.c.id, reference)).limit(6),
    ]
    for reading in readings if reference else ():
        if found := dict(connection.execute(reading).all()):
            return _header_decoder.decode(decompress(found[only([*found], reference, "run")]))
    raise NotFoundError(f"No run matches {reference!r}. `playhead runs list` shows them.")


def _result_row(run_id: str, case: CaseResult) -> dict[str, str | bytes | None]:
    case_id = case.id[:LONGEST_VALUE]
    return {
        "run_id": run_id,
        "case_id": case_id,
        "session_id": case_id if case.recorded else None,
        "outline": _packed(replace(case, candidate=[], baseline=[])),
        "data": _packed(pack_case(case)),
    }


def _packed(value: object) -> bytes:
    return compress(encode(value))


def _read_result(data: bytes) -> CaseResult:
    return unpack_case(jsontext.parse(decompress(data)))
