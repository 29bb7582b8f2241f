"""Rerunning a session with another prompt or model. It is `agent: recorded`, so no command is ever run."""

import asyncio

from aiohttp import web

from playhead.experiment.file import parse_experiment
from playhead.gate.running import Options, run_experiment
from playhead.server.pages.page import Visit, go_to, page
from playhead.session.cohort_file import cohort_of_one, name_of_one
from playhead.session.messages import ModelRequest
from playhead.session.model import Session

routes = web.RouteTableDef()


def _settings(session: Session) -> dict[str, str]:
    request = next((call.request for call in session.model_calls), ModelRequest())
    return {"model": request.model or "", "system_prompt": request.system or "", "input": session.input}


@routes.get("/sessions/{id}/playground")
@page
def form(visit: Visit) -> web.Response:
    session = visit.store.sessions.get(visit.part("id"))
    scratch = visit.store.runs.list(20, name_of_one(session), scratch=True)
    return visit.show("playground.html", session=session, settings=_settings(session), runs=scratch)


@routes.post("/sessions/{id}/playground")
@page
def rerun(visit: Visit) -> web.Response:
    session = visit.store.sessions.get(visit.part("id"))
    override = {name: text for name, was in _settings(session).items() if (text := visit.given.get(name, was)) != was}
    experiment = parse_experiment({"cohort": session.id, "agent": "recorded", "override": override})
    cohort = cohort_of_one(session)
    (run,) = asyncio.run(run_experiment(experiment, None, Options(name="playground", once=True), cohort))
    visit.store.runs.save(run.header, run.cases, scratch=True)
    return go_to("runs", run.id, "cases", session.id)
