"""The first page: how production is going, and what keeps going wrong."""

from collections.abc import Callable

from aiohttp import web

from playhead.report import words
from playhead.report.charts import Chart, chart
from playhead.server.pages.page import Visit, page
from playhead.server.pages.sessions import filter_of
from playhead.store.overview import Overview, Period

routes = web.RouteTableDef()


@routes.get("/")
@page
def overview(visit: Visit) -> web.Response:
    found = visit.store.sessions.overview(filter_of(visit))
    agents = visit.store.sessions.choices("agent")
    return visit.show("overview.html", overview=found, charts=_charts(found), agents=agents)


def _charts(found: Overview) -> list[tuple[Chart, str]]:
    """Each with its figure for the whole time."""

    def over_time(title: str, of: Callable[[Period], float | None], write: Callable[[float], str]) -> tuple[Chart, str]:
        total = of(found.total)
        values = [(words.moment(period.start_ns), of(period)) for period in found.periods]
        return chart(title, values, write), "–" if total is None else write(total)

    def mean_of(name: str) -> Callable[[Period], float | None]:
        return lambda period: period.scores[name].mean if name in period.scores else None

    return [
        over_time("Sessions", lambda period: period.sessions, "{:,}".format),
        over_time("Failed sessions", lambda period: period.errors, "{:,}".format),
        over_time("Cost", lambda period: period.cost, words.dollars),
        over_time("Median time", lambda period: period.median_seconds, words.duration),
        *(over_time(f"{name}, mean", mean_of(name), "{:.2f}".format) for name in found.total.scores),
    ]
