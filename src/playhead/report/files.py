"""JSON, JUnit XML, Markdown and CSV. In each, what users and agents wrote stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import msgspec

from playhead.report import words
from playhead.session import jsontext
from playhead.session.errors import UsageError
from playhead.session.jsontext import Json
from playhead.session.runs import FORMAT, CaseResult, Run, pack_run, unpack_run, worst_verdict

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&@#$:!]")
_MOST_MARKDOWN_CASES = 50  # a pull request's comment holds 65,536 characters
_ICONS = {"passed": "✅", "regressed": "❌", "unjudged": "⚠️"}


def as_json(runs: Sequence[Run]) -> dict[str, Json]:
    if len(runs) == 1:
        return pack_run(runs[0])
    return {"verdict": worst_verdict(list(runs)), "runs": [pack_run(run) for run in runs]}


def read_runs(path: Path) -> list[Run]:
    """What `as_json` gave."""
    try:
        content = jsontext.parse(path.read_text(encoding="utf-8-sig"))
        packed = content.get("runs", [content])
        if any(each.get("format", FORMAT) > FORMAT for each in packed):
            raise UsageError(f"{path} was written by a newer Playhead. Upgrade this one.")
        return [unpack_run(each) for each in packed]
    except (OSError, ValueError, AttributeError, TypeError, msgspec.ValidationError) as error:
        raise UsageError(f"{path} is not a run as `playhead run --json` prints it: {error}") from None


def as_junit(runs: Sequence[Run]) -> str:
    root = Element("testsuites", name="playhead")
    for run in runs:
        name = words.visible(".".join(filter(None, [run.header.cohort.name, run.header.variant])))
        suite = SubElement(root, "testsuite", name=name, time=f"{run.header.seconds:.3f}")
        outcomes = [(case.id, case.change, case.reason, case.input) for case in run.cases]
        if run.verdict != "passed" and run.verdict not in (case.change for case in run.cases):
            outcomes.append(("(the cohort as a whole)", run.verdict, run.header.reason, ""))
        for case_id, change, reason, given in outcomes:
            test = SubElement(suite, "testcase", classname=name, name=words.visible(case_id))
            if tag := {"regressed": "failure", "unjudged": "error"}.get(change):
                SubElement(test, tag, message=words.brief(reason, 500)).text = words.visible(f"{given}\n\n{reason}")
        counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error"}
        suite.attrib |= {key: str(len(suite.findall(path))) for key, path in counts.items()}
    indent(root)
    return tostring(root, encoding="unicode", xml_declaration=True) + "\n"


def as_markdown(runs: Sequence[Run]) -> str:
    parts = [_table(words.VARIANT_COLUMNS, map(words.variant_row, runs))] if len(runs) > 1 else []
    for run in runs:
        header = run.header
        parts.append(f"## {_ICONS[run.verdict]} {_escaped(header.variant or header.cohort.name)}: {run.verdict}")
        parts.append(_escaped(f"{header.reason} Compared with {header.baseline}."))
        if header.checks:
            parts.append(_table(words.CHECK_COLUMNS, map(words.check_row, header.checks)))
        notable = [case for case in run.cases if case.change != "same"]
        shown = notable[: _MOST_MARKDOWN_CASES // len(runs)]
        if shown:
            rows = (
                [words.short_id(c.id), c.change, words.brief(c.input, 80), words.brief(c.reason, 300)] for c in shown
            )
            parts.append(_table(["Case", "Change", "Input", "Why"], rows))
        if len(shown) < len(notable):
            parts.append(f"And {len(notable) - len(shown)} more.")
        said = [words.spending(header.baseline_totals, header.candidate_totals), *words.remarks(run)]
        parts.append("\n".join(f"- {_escaped(remark)}" for remark in said))
    return "\n\n".join(parts) + "\n"


def _escaped(text: str) -> str:
    # The joiner keeps GitHub from notifying whoever "@name" would mention.
    return _MARKDOWN.sub(lambda match: "\\" + match[0], " ".join(words.visible(text).split())).replace("@", "@\u2060")


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [columns, ["---"] * len(columns), *([_escaped(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def as_csv(runs: Sequence[Run]) -> str:
    checks = list(dict.fromkeys(check.name for run in runs for case in run.cases for check in case.checks))
    columns = ["run", "variant", "case", "change", "status", "attempts", "reason", "error", "input", "output"]
    columns += [f"{side}: {name}" for name in checks for side in ("baseline", "candidate")]
    text = io.StringIO()
    rows = [columns, *(_row(run, case, checks) for run in runs for case in run.cases)]
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([_inert(cell) for cell in row] for row in rows)
    return "\ufeff" + text.getvalue()  # without the mark, Excel misreads UTF-8


def _row(run: Run, case: CaseResult, checks: list[str]) -> list[Json]:
    found = {check.name: (check.baseline.mean, check.candidate.mean) for check in case.checks}
    replay = case.candidate_replay
    head = [run.id, run.header.variant, case.id, case.change, case.status, case.attempts, case.reason]
    texts = [replay.reason if replay else None, case.input, "\n".join(case.outputs)]
    return [*head, *texts, *(mean for name in checks for mean in found.get(name, (None, None)))]


def _inert(cell: Json) -> Json:
    """A spreadsheet runs a cell that starts like a formula."""
    if not isinstance(cell, str):
        return cell
    return ("'" if cell.lstrip().startswith(("=", "+", "-", "@")) or cell[:1] in ("\t", "\r") else "") + words.visible(
        cell
    )
