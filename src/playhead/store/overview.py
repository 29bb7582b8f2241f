"""Sessions over time, and what keeps going wrong in them."""

import math
from collections.abc import Sequence

from msgspec import Struct
from sqlalchemy import BigInteger, ColumnElement, Connection, Text, case, cast, func, literal_column, select

from playhead.session.summary import SessionFilter
from playhead.store.index import in_range
from playhead.store.schema import facts, scores, sessions

MOST_PERIODS = 1000
MOST_SYMPTOMS = 20
_MINUTE_NS = 60 * 10**9
_ROUND_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440)


class ScoreTotals(Struct):
    count: int
    failed: int
    unjudged: int
    mean: float | None  # of a number, or the pass rate


class Period(Struct, kw_only=True):
    start_ns: int
    sessions: int = 0
    errors: int = 0
    cost: float | None = None
    tokens: int | None = None
    median_seconds: float | None = None
    p95_seconds: float | None = None
    scores: dict[str, ScoreTotals] = {}


class Symptom(Struct):
    text: str  # what SessionFilter.symptom takes
    sessions: int
    last_ns: int


class Overview(Struct, kw_only=True):
    total: Period
    period_ns: int = _MINUTE_NS
    periods: list[Period] = []  # by when sessions started, the empty ones too
    symptoms: list[Symptom] = []  # commonest first


def overview_of(
    connection: Connection, chosen: Sequence[ColumnElement[bool]], where: SessionFilter, periods: int
) -> Overview:
    starts = select(sessions.c.start_ns).where(*chosen).limit(1)
    first = connection.scalar(starts.where(sessions.c.start_ns > 0).order_by(sessions.c.start_ns)) or 0
    last = connection.scalar(starts.order_by(sessions.c.start_ns.desc()))
    if first is None or last is None:
        return Overview(total=Period(start_ns=where.since_ns or 0))
    first = first if where.since_ns is None else in_range(where.since_ns)
    last = last if where.until_ns is None else in_range(where.until_ns) - 1
    width = _round_width((last - first) / max(1, min(periods, MOST_PERIODS)))
    by_slot = {slot: Period(start_ns=slot * width) for slot in range(first // width, last // width + 1)}
    # Written into the statement, since PostgreSQL groups only by an expression that it can see is the same.
    undated = sessions.c.start_ns == literal_column("0")  # as transcripts are; they count in the first period
    start = case((undated, literal_column(str(first), BigInteger)), else_=sessions.c.start_ns)
    slot = start // literal_column(str(width), BigInteger)
    chosen = [*chosen, undated | sessions.c.start_ns.between(first, last)]  # more may arrive between these statements
    total = _add_volumes(connection, chosen, slot, by_slot)
    total.scores = _add_scores(connection, chosen, slot, by_slot)
    return Overview(total=total, period_ns=width, periods=[*by_slot.values()], symptoms=_symptoms(connection, chosen))


def _round_width(least_ns: float) -> int:
    minutes = least_ns / _MINUTE_NS
    return next((each for each in _ROUND_MINUTES if each >= minutes), 1440 * math.ceil(minutes / 1440)) * _MINUTE_NS


def _add_volumes(
    connection: Connection, chosen: Sequence[ColumnElement[bool]], slot: ColumnElement[int], by_slot: dict[int, Period]
) -> Period:
    # SQLite has no percentiles, and one string of durations crosses into Python far faster than a row for each.
    durations = func.aggregate_strings(cast(sessions.c.duration_ns, Text), ",")
    errors = func.count(case((sessions.c.status == "error", 1)))
    found = select(slot, errors, func.sum(sessions.c.cost), func.sum(sessions.c.tokens), durations)
    total, every = Period(start_ns=next(iter(by_slot.values())).start_ns), []
    for number, failed, cost, tokens, joined in connection.execute(found.where(*chosen).group_by(slot)):
        for period in (by_slot[number], total):
            period.errors += failed
            period.cost = period.cost if cost is None else (period.cost or 0) + cost
            period.tokens = period.tokens if tokens is None else (period.tokens or 0) + int(tokens)
        every += _set_latency(by_slot[number], [*map(int, joined.split(","))])
    _set_latency(total, every)
    return total


def _set_latency(period: Period, durations: list[int]) -> list[int]:
    durations.sort()
    period.sessions = len(durations)
    if durations:
        period.median_seconds, period.p95_seconds = (
            durations[math.ceil(share * len(durations)) - 1] / 1e9 for share in (0.5, 0.95)
        )
    return durations


def _add_scores(
    connection: Connection, chosen: Sequence[ColumnElement[bool]], slot: ColumnElement[int], by_slot: dict[int, Period]
) -> dict[str, ScoreTotals]:
    counts = (func.count(), func.count(case((~scores.c.passed, 1))), func.count(case((~scores.c.judged, 1))))
    found = select(slot, scores.c.name, *counts, func.count(scores.c.measure), func.sum(scores.c.measure))
    joined = found.join_from(scores, sessions, sessions.c.id == scores.c.session_id).where(scores.c.newest, *chosen)
    sums: dict[str, list[Sequence[float]]] = {}
    for number, name, *figures in connection.execute(joined.group_by(slot, scores.c.name)):
        by_slot[number].scores[name] = _score_totals([figures])
        sums.setdefault(name, []).append(figures)
    return {name: _score_totals(sums[name]) for name in sorted(sums)}


def _score_totals(rows: Sequence[Sequence[float]]) -> ScoreTotals:
    count, failed, unjudged, measured, measure = (sum(filter(None, column)) for column in zip(*rows, strict=True))
    return ScoreTotals(int(count), int(failed), int(unjudged), measure / measured if measured else None)


def _symptoms(connection: Connection, chosen: Sequence[ColumnElement[bool]]) -> list[Symptom]:
    shown = facts.alias("shown")
    found = select(shown.c.value, func.count(), func.max(sessions.c.start_ns)).where(shown.c.kind == "symptom", *chosen)
    grouped = found.join_from(shown, sessions, sessions.c.number == shown.c.number).group_by(shown.c.value)
    commonest = grouped.order_by(func.count().desc(), shown.c.value).limit(MOST_SYMPTOMS)
    return [Symptom(*row) for row in connection.execute(commonest)]
