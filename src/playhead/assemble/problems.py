"""What stands between a session and a faithful replay, and the setting that fixes it."""

from collections.abc import Iterator

from playhead.assemble.tool_calls import UNSERVABLE, Use
from playhead.dialects.conventions import DIALECTS
from playhead.dialects.dialect import Remedied
from playhead.dialects.model_spans import ModelReading
from playhead.dialects.node import Node
from playhead.dialects.values import placeholder_in
from playhead.session.model import Problem, Session, ToolCall

_GENERAL: dict[Remedied, str] = {
    "content_off": "Turn on content capture in the agent's instrumentation.",
    "scrubbed": "Turn off scrubbing for these values in the exporter or Collector.",
    "truncated": "Unset OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT and OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT, or raise them.",
    "history_missing": "Set gen_ai.conversation.id or session.id on every turn.",
}
_RESULT_REMEDY = "Trace the tool, or the model call that follows it, or record through `playhead proxy --record`."


def find_problems(
    session: Session, nodes: list[Node], models: list[ModelReading], steps: dict[Use, ToolCall]
) -> list[Problem]:
    """One for each code, a blocking one if there is any."""
    found = [*_of_turns(session, models or None, nodes), *_of_tools(session, steps), *_of_models(models)]
    found += _of_spans(nodes)
    first: dict[str, Problem] = {}
    for problem in sorted(found, key=lambda problem: not problem.blocking):
        first.setdefault(problem.code, problem)
    return list(first.values())


def _remedy(code: Remedied, node: Node) -> str:
    own = [dialect for dialect in DIALECTS if node.span.scope.startswith(dialect.scopes)] + node.layout.dialects
    return next((dialect.remedies[code] for dialect in own if code in dialect.remedies), _GENERAL[code])


def _of_turns(session: Session, models: list[ModelReading] | None, nodes: list[Node]) -> Iterator[Problem]:
    node = models[0].node if models else nodes[0]
    for number, turn in enumerate(session.turns, 1):
        if damage := placeholder_in(turn.input):
            yield Problem(damage, f"The input of turn {number} was {damage}.", _remedy(damage, node))
        elif not turn.input and (models or not turn.steps):
            cause = (models[0].request_damage if models else None) or "content_off"
            yield Problem(cause, f"The spans don't hold the input of turn {number}.", _remedy(cause, node))
    opening = next((call.request.messages or [] for call in session.model_calls), [])
    if any(message.role == "assistant" for message in opening):
        message = "The first request already holds replies, so earlier turns may be missing."
        yield Problem("history_missing", message, _remedy("history_missing", node), blocking=False)


def _of_tools(session: Session, steps: dict[Use, ToolCall]) -> Iterator[Problem]:
    last_askers = {id(call) for turn in session.turns for call in turn.model_calls[-1:]}
    for use, step in steps.items():
        if not use.fault:
            continue
        message = f"A call of {step.tool} can't be served: {UNSERVABLE[use.fault]}."
        remedy = next((_remedy(code, use.node) for code in _GENERAL if code == use.fault), _RESULT_REMEDY)
        # A turn that ends on a call with no result crashed there, or ended by way of it.
        ends_turn = use.fault == "result_missing" and use.asker is not None and id(use.asker.call) in last_askers
        yield Problem(use.fault, message, remedy, blocking=not ends_turn and not step.delegates)


def _of_models(models: list[ModelReading]) -> Iterator[Problem]:
    for reading in models:
        if damage := reading.reply_damage or reading.request_damage:
            message = f"A model call's content was {damage}, so it needs a live model."
            yield Problem(damage, message, _remedy(damage, reading.node), blocking=False)
        elif reading.call.reply is None and not reading.call.error and not reading.node.span.dropped_attributes:
            message = "A model's reply was not recorded, so it needs a live model."
            yield Problem("content_off", message, _remedy("content_off", reading.node), blocking=False)


def _of_spans(nodes: list[Node]) -> Iterator[Problem]:
    if dropped := sum(node.span.dropped_attributes for node in nodes):
        message = f"The spans are incomplete: the exporter dropped {dropped} attributes."
        yield Problem("attributes_dropped", message, "Set OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT=100000.", blocking=False)
    if orphan := next((node for node in nodes if node.span.parent_id and not node.parent), None):
        message = f"The parent of the span {orphan.span.name!r} has not arrived."
        yield Problem("parent_missing", message, "Export the whole trace, and flush on exit.", blocking=False)
