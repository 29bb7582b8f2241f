"""Runs, their cases, and comparisons between runs."""

from urllib.parse import quote

from aiohttp import web

from playhead.compare.runs import compare_runs
from playhead.report import words
from playhead.server.pages.page import Visit, go_to, page
from playhead.session.errors import NotFoundError, UsageError

routes = web.RouteTableDef()
_MOST_WITH_REMARKS = 200  # cases; remarks need every replay to be read


@routes.get("/runs")
@page
def runs(visit: Visit) -> web.Response:
    return visit.show("runs.html", runs=visit.store.runs.list(200))


@routes.get("/runs/{id}")
@page
def run(visit: Visit) -> web.Response:
    is_small = visit.store.runs.header(visit.part("id")).cohort.size <= _MOST_WITH_REMARKS
    found = visit.store.runs.get(visit.part("id"), trials=is_small)
    remarks = words.remarks(found) if is_small else found.header.notes
    return visit.show("run.html", runs=[], run=found, remarks=remarks, link=f"/runs/{found.id}/cases/")


@routes.get("/runs/{id}/cases/{case}")
@page
def case(visit: Visit) -> web.Response:
    runs = visit.store.runs
    header = runs.header(visit.part("id"))
    is_scratch = any(each.id == header.id for each in runs.list(None, header.cohort.name, scratch=True))
    found = runs.case(header.id, visit.part("case"))
    return visit.show("case.html", header=header, case=found, back=f"/runs/{header.id}", is_scratch=is_scratch)


@routes.post("/runs/{id}/keep")
@page
def keep(visit: Visit) -> web.Response:
    visit.store.runs.keep(visit.part("id"))
    return go_to("runs", visit.part("id"))


@routes.get("/compare")
@page
def compare(visit: Visit) -> web.Response:
    """The newest of the chosen runs is set against the oldest."""
    chosen = sorted(
        map(visit.store.runs.get, visit.given.getall("run", [])[:10]), key=lambda run: run.header.created_ns
    )
    if len(chosen) < 2:
        raise UsageError("Go back and tick two or more runs to compare.")
    compared = compare_runs(chosen[0], chosen[-1])
    here = "/compare?" + "&".join(f"run={quote(run.id)}" for run in chosen)
    if (wanted := visit.given.get("case")) is None:
        return visit.show("run.html", runs=chosen, run=compared, remarks=compared.header.notes, link=f"{here}&case=")
    for found in compared.cases:
        if found.id == wanted:
            return visit.show("case.html", header=compared.header, case=found, back=here, is_scratch=False)
    raise NotFoundError(f"These runs have no case {wanted}.")
