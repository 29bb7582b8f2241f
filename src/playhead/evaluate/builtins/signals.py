"""Figures that describe a session. They give no verdict, and one that the session can't support is left out."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from playhead.evaluate.builtins import Builtin
from playhead.evaluate.contract import Result, Value
from playhead.session.jsontext import canonical
from playhead.session.model import Session, Step, ToolCall

Figures = dict[str, Value | Result]

_LONGEST_CYCLE = 5
_SLOWEST_SHOWN = 3


class SessionDiagnostics(Builtin):
    def __call__(self, session: Session) -> Figures:
        finished = session.status == "ok" and bool(session.turns and session.turns[-1].output)
        models, tools = session.model_calls, session.tool_calls
        payloads = [call.request.messages is not None and bool(call.reply or call.error) for call in models]
        coverage = {
            "payload_coverage": payloads + [not call.unservable for call in tools],
            "token_coverage": [None not in (call.usage.input_tokens, call.usage.output_tokens) for call in models],
            "cost_coverage": [call.cost is not None for call in models],
        }
        codes = [problem.code for problem in session.problems]
        return {
            "state": "finished" if finished else "unfinished",
            "problems": Result(len(codes), explanation=", ".join(codes) or None),
            "broken_links": codes.count("missing_parent"),
            "negative_durations": sum(0 < step.end_ns < step.start_ns for step in session.steps),
            **{name: sum(covered) / len(covered) for name, covered in coverage.items() if covered},
        }


class TrajectorySignals(Builtin):
    def __call__(self, session: Session) -> Figures:
        repeats = retries = cycles = 0
        for turn in session.turns:
            calls = [step for step in turn.steps if isinstance(step, ToolCall)]
            keys = [(call.tool, canonical(call.arguments)) for call in calls]
            repeated = [call for call, (key, following) in zip(calls, pairwise(keys), strict=False) if key == following]
            repeats += len(repeated)
            retries += sum(call.error is not None for call in repeated)
            cycles += _cycles(keys)
        return {"repeats": repeats, "identical_retries": retries, "cycles": cycles}


def _cycles(keys: Sequence[tuple[str, bytes]]) -> int:
    """How often a run of different calls is at once made again, as in A B A B."""
    count = start = 0
    while start < len(keys):
        runs = (keys[start : start + length] for length in range(2, _LONGEST_CYCLE + 1))
        again = (run for run in runs if len(set(run)) > 1 and run == keys[start + len(run) : start + 2 * len(run)])
        cycle = next(again, ())
        count += bool(cycle)
        start += len(cycle) or 1
    return count


class ToolHealth(Builtin):
    def __call__(self, session: Session) -> Figures:
        failures = [call.error is not None for call in session.tool_calls]
        results = [call.result for call in session.tool_calls if call.error is None and not call.unservable]
        return {
            "calls": len(failures),
            "failed": sum(failures),
            "null_results": sum(result is None for result in results),
            "empty_results": sum(result in ("", [], {}) for result in results),
            "longest_failure_run": max((len(list(run)) for failed, run in groupby(failures) if failed), default=0),
        }


class Timing(Builtin):
    def __call__(self, session: Session) -> Figures:
        steps = sorted((step for step in session.steps if step.end_ns > step.start_ns), key=lambda step: step.start_ns)
        overlaps = busy_until = 0
        for step in steps:
            overlaps += step.start_ns < busy_until
            busy_until = max(busy_until, step.end_ns)
        figures: Figures = {"overlaps": overlaps}
        if session.end_ns:
            figures["seconds"] = Result(session.seconds, noisy=True)
        if slowest := sorted(steps, key=_seconds, reverse=True)[:_SLOWEST_SHOWN]:
            names = (
                f"{step.tool if isinstance(step, ToolCall) else 'model'} {_seconds(step):.3g} s" for step in slowest
            )
            figures["slowest_step"] = Result(_seconds(slowest[0]), explanation=", ".join(names), noisy=True)
        return figures


def _seconds(step: Step) -> float:
    return (step.end_ns - step.start_ns) / 1e9


class ModelCallSignals(Builtin):
    def __call__(self, session: Session) -> Figures:
        calls = session.model_calls
        replies = [call.reply for call in calls if call.reply]
        pairs = [(call.request.model, call.served_model) for call in calls]
        swapped = [f"{asked} -> {served}" for asked, served in pairs if asked and served and asked != served]
        return {
            "calls": len(calls),
            "failed": sum(call.error is not None for call in calls),
            "empty": sum(not (reply.text.strip() or reply.calls or reply.attachments) for reply in replies),
            "repeated_inputs": sum(bool(a.request.messages) and a.request == b.request for a, b in pairwise(calls)),
            "other_model_served": Result(len(swapped), explanation=", ".join(dict.fromkeys(swapped)) or None),
        }
