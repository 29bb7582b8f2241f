"""The list of sessions, and one session."""

from collections.abc import Iterator

from aiohttp import web

from playhead.assemble.tree import plant
from playhead.dialects.node import Node
from playhead.server.pages.page import Visit, page
from playhead.session.summary import SessionFilter
from playhead.session.times import parse_time

routes = web.RouteTableDef()
PAGE = 50
_MOST_SPANS = 500  # on one page


def filter_of(visit: Visit) -> SessionFilter:
    given = visit.given
    texts = {name: given.get(name) or None for name in ("agent", "tool", "model", "tag", "text", "symptom")}
    where = SessionFilter(since_ns=parse_time(given.get("since")), **texts)  # type: ignore[arg-type]
    where.status = "error" if given.get("status") == "error" else "ok" if given.get("status") == "ok" else None
    where.replayable = False if given.get("status") == "not replayable" else None
    return where


@routes.get("/sessions")
@page
def sessions(visit: Visit) -> web.Response:
    store, offset = visit.store, visit.number("offset") or 0
    found = store.sessions.list(filter_of(visit), PAGE + 1, offset)
    choices = {kind: store.sessions.choices(kind) for kind in ("agent", "tool", "model", "tag")}
    pages = {"Newer": offset - PAGE if offset >= PAGE else None, "Older": offset + PAGE if found[PAGE:] else None}
    return visit.show(
        "sessions.html", sessions=found[:PAGE], choices=choices, pages=pages, cohorts=store.cohorts.list()
    )


@routes.get("/sessions/{id}")
@page
def session(visit: Visit) -> web.Response:
    store, view, offset = visit.store, visit.given.get("view", "conversation"), visit.number("offset") or 0
    found = store.sessions.get(visit.part("id"))
    nodes = list(_depth_first(plant(store.sessions.spans(found.id)))) if view != "conversation" else []
    return visit.show(
        "session.html",
        session=found,
        view=view,
        nodes=nodes[offset : offset + _MOST_SPANS],
        more=offset + _MOST_SPANS if nodes[offset + _MOST_SPANS :] else None,
        scores=store.scores.of(found.id),
        cohorts=store.cohorts.list(),
    )


def _depth_first(nodes: list[Node]) -> Iterator[Node]:
    waiting = [node for node in reversed(nodes) if node.parent is None]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.children)
