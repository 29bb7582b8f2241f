"""Cohorts, with their versions and runs."""

from aiohttp import web

from playhead.server.pages.page import Visit, go_to, page
from playhead.server.pages.sessions import filter_of
from playhead.session.errors import UsageError

routes = web.RouteTableDef()
_MOST_MATCHES = 1000  # the newest, where a filter is made into a cohort
_MOST_SHOWN = 200


@routes.get("/cohorts")
@page
def cohorts(visit: Visit) -> web.Response:
    return visit.show("cohorts.html", cohorts=visit.store.cohorts.list())


@routes.post("/cohorts")
@page
def add(visit: Visit) -> web.Response:
    store = visit.store
    ids = (
        store.sessions.ids(filter_of(visit), _MOST_MATCHES)
        if "symptom" in visit.given
        else visit.given.getall("session", [])
    )
    if not ids:
        raise UsageError("No session is selected. Go back and tick at least one.")
    return go_to("cohorts", store.cohorts.put(visit.given.get("name", "").strip(), ids).name)


@routes.get("/cohorts/{reference}")
@page
def cohort(visit: Visit) -> web.Response:
    store = visit.store
    found = store.cohorts.get(visit.part("reference"))
    versions, runs = store.cohorts.versions(found.name), store.runs.list(50, found.name)
    return visit.show("cohort.html", cohort=found, cases=found.cases[:_MOST_SHOWN], versions=versions, runs=runs)
