"""The geometry of charts, as percentages. Templates draw them as SVG, which needs no inline style."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from playhead.report import words
from playhead.session.runs import Estimate, Run, SideTotals


class Bar(NamedTuple):
    label: str
    text: str
    size: float  # of the largest


class Chart(NamedTuple):
    title: str
    bars: list[Bar]


def chart(
    title: str, values: Sequence[tuple[str, float | None]], write: Callable[[float], str], top: float = 0
) -> Chart:
    top = max([top, *(abs(value or 0) for _, value in values)]) or 1
    bars = [Bar(label, "–" if value is None else write(value), abs(value or 0) / top * 100) for label, value in values]
    return Chart(title, bars if any(value is not None for _, value in values) else [])


def run_charts(runs: Sequence[Run]) -> list[Chart]:
    """One run is set beside its baseline, and several beside each other."""
    sides: list[tuple[str, SideTotals, dict[str, Estimate]]] = []
    for header in (run.header for run in runs):
        if len(runs) == 1:
            sides.append(("Baseline", header.baseline_totals, {check.name: check.baseline for check in header.checks}))
        label = "Candidate" if len(runs) == 1 else header.variant or header.name or header.id
        sides.append((label, header.candidate_totals, {check.name: check.candidate for check in header.checks}))
    kinds = {check.name: check.kind for run in runs for check in run.header.checks if check.kind != "label"}
    charts = []
    for name, kind in kinds.items():
        means = [(label, checks.get(name, Estimate()).mean) for label, _, checks in sides]
        charts.append(chart(name, means, *(("{:.0%}".format, 1) if kind == "bool" else ("{:.3g}".format, 0))))
    used = [(label, totals.usage) for label, totals, _ in sides]
    charts += [
        chart("Cost", [(label, totals.cost) for label, totals, _ in sides], words.dollars),
        chart(
            "Tokens", [(n, u.input_tokens and u.input_tokens + (u.output_tokens or 0)) for n, u in used], "{:,}".format
        ),
        chart("Time", [(label, totals.seconds) for label, totals, _ in sides], words.duration),
    ]
    return [each for each in charts if each.bars]
