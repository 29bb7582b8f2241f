"""Investigations, as reviewers work through them."""

from urllib.parse import quote, unquote

from aiohttp import web

from playhead.review.notes import pinned
from playhead.server.pages.page import Visit, go_to, page
from playhead.session.errors import UsageError
from playhead.session.reviews import Investigation, Label, Note, Question

routes = web.RouteTableDef()
_NAME_COOKIE = "playhead-reviewer"
_ANSWER = "answer:"  # before a question's name in the form


def _reviewer(visit: Visit) -> str:
    """With tokens, a reviewer is their token's name. Without, they say who they are."""
    if visit.is_signed_in and visit.caller:
        return visit.caller.name
    return visit.given.get("reviewer", "").strip() or unquote(visit.request.cookies.get(_NAME_COOKIE, ""))


@routes.get("/review")
@page
def investigations(visit: Visit) -> web.Response:
    return visit.show("investigations.html", found=visit.store.reviews.progress(), cohorts=visit.store.cohorts.list())


@routes.post("/review")
@page
def create(visit: Visit) -> web.Response:
    given, store = visit.given, visit.store
    choices = [choice.strip() for choice in given.get("choices", "").split(",")]
    rubric = [
        Question(name="verdict", kind="categorical", prompt=given.get("prompt", ""), choices=choices),
        Question(name="comment", kind="text", prompt="Why?", required=False),
    ]
    reviewers = visit.number("reviewers") or 1
    made = Investigation(name=given.get("name", ""), rubric=rubric, blind="blind" in given, reviewers=reviewers)
    ids = store.sessions.ids(limit=50)
    if cohort := given.get("cohort"):
        ids = [session.id for session in store.sessions.load(store.cohorts.case_ids(cohort))]
    return go_to("review", store.reviews.create(made, ids).name)


@routes.get("/review/{name}")
@page
def investigation(visit: Visit) -> web.Response:
    reviews, name, reviewer = visit.store.reviews, visit.part("name"), _reviewer(visit)
    reviews.get(name)
    (progress,) = reviews.progress(name)
    items, labels = reviews.items(name, 500), reviews.labels(name, reviewer)
    return visit.show("investigation.html", progress=progress, items=items, labels=labels, reviewer=reviewer)


@routes.post("/review/{name}")
@page
def act(visit: Visit) -> web.Response:
    if (phase := visit.given.get("phase")) is None:
        return _next(visit)
    visit.store.reviews.set_phase(visit.part("name"), "closed" if phase == "closed" else "open")
    return go_to("review", visit.part("name"))


def _next(visit: Visit) -> web.Response:
    name, reviewer = visit.part("name"), _reviewer(visit)
    session_id = visit.store.reviews.reserve(name, reviewer)
    response = go_to("review", name, session_id) if session_id else go_to("review", name, finished="1")
    response.set_cookie(_NAME_COOKIE, quote(reviewer), httponly=True, samesite="Lax")
    return response


@routes.get("/review/{name}/{session}")
@page
def item(visit: Visit) -> web.Response:
    reviews, name, reviewer = visit.store.reviews, visit.part("name"), _reviewer(visit)
    session = visit.store.sessions.get(visit.part("session"))
    labels = reviews.labels(name, reviewer, session.id)
    return visit.show(
        "item.html",
        investigation=reviews.get(name),
        session=session,
        own=next((label.answers for label in labels if label.reviewer == reviewer), {}),
        others=[label for label in labels if label.reviewer != reviewer],
        notes=reviews.notes(name, reviewer, session.id),
    )


@routes.post("/review/{name}/{session}")
@page
def answer(visit: Visit) -> web.Response:
    reviews, given = visit.store.reviews, visit.given
    name, session_id, reviewer = visit.part("name"), visit.part("session"), _reviewer(visit)
    if not reviewer:
        raise UsageError("Say who you are first: open the investigation, and press Start reviewing.")
    if "note" in given:
        note = Note(session_id=session_id, reviewer=reviewer, by="person", text=given["note"])
        note.pointer, note.start, note.end = given.get("pointer", ""), visit.number("start"), visit.number("end")
        reviews.add_note(name, pinned(note, visit.store.sessions.get(session_id)))
        return go_to("review", name, session_id)
    if "skip" in given:
        reviews.release(name, session_id, reviewer, skip=True)
    else:
        label = Label(session_id=session_id, reviewer=reviewer, by="person", answers={})
        label.answers = {key.removeprefix(_ANSWER): text for key, text in given.items() if key.startswith(_ANSWER)}
        reviews.add_labels(name, [label])
    return _next(visit)
