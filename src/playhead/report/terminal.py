"""The terminal report: each case beside its baseline, worst first. Users' text is never read as markup."""

from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from playhead.compare.steps import Row, align, paired_turns, same_text
from playhead.report import words
from playhead.session.replay import Replay
from playhead.session.runs import CaseResult, Run

STYLES = {"regressed": "red", "unjudged": "yellow", "improved": "green", "passed": "green", "same": "dim"}
_MARKS = {"same": ("  ", "dim"), "changed": ("~ ", "yellow"), "removed": ("- ", "red"), "added": ("+ ", "green")}
_MOST_CASES = 20


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    shown = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for row in rows:
        shown.add_row(*(Text(words.visible(str(cell))) for cell in row))
    return shown


def print_runs(console: Console, runs: Sequence[Run], every_case: bool = False) -> None:
    for run in runs:
        print_run(console, run, every_case)
    if len(runs) > 1:
        console.print()
        console.print(table(words.VARIANT_COLUMNS, map(words.variant_row, runs)))


def print_run(console: Console, run: Run, every_case: bool = False) -> None:
    header = run.header
    title = f"{header.cohort.name}@{header.cohort.version}" if header.cohort.version else header.cohort.name
    title += f" · {header.variant}" if header.variant else ""
    _say(console, f"{title} · {words.counted(len(run.cases), 'case')} against {header.baseline}\n", "bold")
    notable = [case for case in run.cases if every_case or case.change != "same"]
    for case in notable if every_case else notable[:_MOST_CASES]:
        title = f" {words.visible(words.short_id(case.id))} {words.brief(case.input, 80)}"
        console.print(Text.assemble((case.change, f"bold {STYLES[case.change]}"), title), soft_wrap=True)
        for line in _case_lines(case):
            console.print(Text.assemble("  ", line), soft_wrap=True)
        console.print()
    if not every_case and len(notable) > _MOST_CASES:
        _say(console, f"And {len(notable) - _MOST_CASES} more: playhead runs show {header.id} --all\n")
    if header.checks:
        console.print(table(words.CHECK_COLUMNS, map(words.check_row, header.checks)), "")
    for score in header.candidate_summaries:
        _say(console, f"{score.name}: {score.error or score.value}")
    for remark in [words.spending(header.baseline_totals, header.candidate_totals), *words.remarks(run)]:
        _say(console, remark, "dim")
    if any(case.misses for case in run.cases):
        _say(console, f"For rules that would resolve misses: playhead misses {header.id}", "dim")
    verdict = Text.assemble("\n", (header.verdict.upper(), f"bold {STYLES[header.verdict]}"), " ")
    console.print(verdict + Text(words.visible(f"{header.reason} (run {header.id})")), soft_wrap=True)


def _say(console: Console, text: str, style: str = "") -> None:
    console.print(Text(words.visible(text), style), soft_wrap=True)


def _case_lines(case: CaseResult) -> Iterator[Text]:
    if case.reason:
        yield Text(words.visible(case.reason))
    ours, theirs = case.candidate_replay, case.baseline_replay
    if ours is None:
        return
    turns = paired_turns(theirs.session if theirs else None, ours.session) if ours.session.turns else []
    for was, now in turns:
        if len(turns) > 1:
            yield Text(f"> {words.brief(now.input or was.input)}", "bold")
        yield from map(_row_line, align(was, now))
        if same_text(was.output, now.output):
            yield from [Text(f"  {words.brief(now.output, 300)}")] if now.output else []
        else:
            changed = ((was.output, "removed"), (now.output, "added"))
            yield from (Text(_MARKS[how][0] + words.brief(text, 300), _MARKS[how][1]) for text, how in changed if text)
    for miss in case.misses:
        for near in miss.nearest[:1]:
            fields = "; ".join(map(words.difference_text, near.differences[:3])) or "already used"
            yield Text(f"nearest recording: {words.call_text(near.tool, near.arguments)} ({fields})", "dim")
    if theirs and ours.session.usage.input_tokens:
        yield Text(_spent(theirs, ours), "dim")


def _row_line(row: Row) -> Text:
    mark, style = _MARKS[row.change]
    call = row.candidate or row.baseline
    assert call
    line = Text(mark + words.call_text(call.tool, call.arguments), style)
    if row.differences:
        line.append("  " + "; ".join(map(words.difference_text, row.differences[:3])))
    if row.candidate and (origin := words.origin(call)):
        line.append(f"  [{words.visible(origin)}]", "bold red" if call.source == "blocked" else "yellow")
    return line


def _spent(theirs: Replay, ours: Replay) -> str:
    was, now = theirs.session, ours.session
    cost = f" · cost {words.dollars(was.cost)} → {words.dollars(now.cost)}" if was.cost or now.cost else ""
    return f"tokens {words.tokens(was.usage)} → {words.tokens(now.usage)}{cost}"
