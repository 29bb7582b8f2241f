"""Tool calls from their three copies: the model's request, the tool's span, and the result in the next request."""

from collections import defaultdict

from msgspec import Struct

from playhead.dialects.history import is_unrecorded
from playhead.dialects.model_spans import ModelReading
from playhead.dialects.node import Node
from playhead.dialects.parts import UNRECORDED
from playhead.dialects.tool_spans import ToolReading, Value, read_value
from playhead.dialects.values import placeholder_in
from playhead.session import jsontext
from playhead.session.messages import Message, ToolRequest
from playhead.session.model import ToolCall

# By the scope of the span. These hooks see only the calls that a model asks for.
_HOOKS = {"pydantic-ai": "pydantic_ai", "openai_agents": "openai_agents", "gcp.vertex.agent": "google_adk"}
UNSERVABLE = {
    "scrubbed": "the exporter scrubbed it",
    "truncated": "it was cut short",
    "content_off": "the spans hold neither its arguments nor its result",
    "result_missing": "its result was not recorded",
}


class Use(Struct, eq=False):
    """What is known of one call."""

    node: Node
    asker: ModelReading | None = None
    request: ToolRequest | None = None
    span: ToolReading | None = None
    answer: Message | None = None
    fault: str | None = None  # a key of UNSERVABLE


def find_uses(models: list[ModelReading], spans: list[ToolReading]) -> list[Use]:
    uses: list[Use] = []
    waiting: list[Use] = []
    ran = {span.tool for span in spans}
    for reading in models:
        if waiting and reading.prompt:
            waiting = note_answers(waiting, reading.prompt.messages)
        calls = reading.call.reply.calls if reading.call.reply else []
        # An output tool is the answer, and no step, unless a function ran for it.
        asked = [Use(reading.node, reading, c) for c in calls if c.tool not in reading.output_tools or c.tool in ran]
        uses, waiting = uses + asked, waiting + asked
    return uses + [Use(span.node, span=span) for span in _note_spans(uses, spans)]


def note_answers(waiting: list[Use], history: list[Message]) -> list[Use]:
    """Return those still unanswered. Ids get reused, so only the history's last results count."""
    start = len(history)
    while start and not history[start - 1].calls:
        start -= 1
    results = [message for message in history[start:] if message.role == "tool"]
    calls = history[start - 1].calls if start else []
    for place, result in enumerate(results):
        open_uses = [(use, use.request) for use in waiting if use.answer is None and use.request]
        fitting = [use for use, request in open_uses if request.id and request.id == result.call_id][-1:]
        if not fitting and len(calls) == len(results):  # some providers have no ids, and some frameworks make them up
            twin = next((call for call in calls if call.id and call.id == result.call_id), calls[place])
            fitting = [use for use, sent in open_uses if (sent.tool, sent.arguments) == (twin.tool, twin.arguments)]
        if fitting:
            fitting[0].answer = result
    return [use for use in waiting if use.answer is None]


def _note_spans(uses: list[Use], spans: list[ToolReading]) -> list[ToolReading]:
    """Return the spans that no model call asked for."""
    by_tool: dict[str, list[Use]] = defaultdict(list)
    for use in uses:
        by_tool[use.request.tool if use.request else ""].append(use)
    unasked = []
    for span in spans:
        tool = span.tool if span.tool in by_tool else next((name for name in by_tool if name.endswith(span.tool)), "")
        earlier = [use for use in by_tool.get(tool, ()) if use.node.span.start_ns <= span.node.span.start_ns]
        if best := max(earlier, key=lambda use: _fit(use, span), default=None):
            by_tool[tool].remove(best)
            best.span, best.node = span, span.node
        else:
            unasked.append(span)
    return unasked


def _fit(use: Use, span: ToolReading) -> tuple[bool, bool, int]:
    assert use.request
    asked, given = use.request.arguments, span.arguments.value if span.arguments else None
    values = list(asked.values()) if isinstance(asked, dict) else [asked]
    if isinstance(given, dict) and isinstance(asked, dict) and "args" not in given:
        agrees = all(given.get(name) == value for name, value in asked.items())
    else:
        agrees = bool(span.arguments and all(str(value) in span.arguments.raw for value in values))
    return bool(span.call_id) and span.call_id == use.request.id, agrees, use.node.span.start_ns


def as_step(use: Use, cut_lengths: set[int]) -> ToolCall:
    """`cut_lengths` are those at which this exporter is known to have cut other values."""
    request, span, at = use.request, use.span, use.node.span
    step = ToolCall(tool=request.tool if request else span.tool if span else "", requested=request is not None)
    step.start_ns = step.end_ns = at.end_ns
    step.trace_id, step.agent = at.trace_id, use.asker.call.agent if use.asker else None
    if span:
        step.start_ns, step.span_id, step.call_id = at.start_ns, at.span_id, span.call_id
        step.error, step.error_type = span.error, span.error_type
        step.server, step.wire, step.delegates = span.server, span.wire, span.delegates
        step.hook = _hook_for(span.node, step.requested)
    if request:
        step.call_id = request.id or step.call_id
    asked = read_value(request.arguments) if request and request.arguments != UNRECORDED else None
    arguments = _best(asked, span.arguments if span else None)
    read = read_value(use.answer.text) if use.answer and not is_unrecorded(use.answer) else None
    result = _best(span.result if span else None, read)
    if arguments:
        step.arguments = arguments.value
    if read and not read.damage:
        step.text = read.raw
    if use.answer and use.answer.is_error and read:
        step.error = step.error or read.raw
    if step.error is None and result:
        step.result = result.value
        if result.from_repr:
            step.flags.append("recovered from a Python repr")
    use.fault = _fault(step, arguments, result, cut_lengths)
    step.unservable = use.fault and UNSERVABLE[use.fault]
    return step


def _hook_for(node: Node, requested: bool) -> str | None:
    if requested and (hook := next((hook for scope, hook in _HOOKS.items() if scope in node.span.scope), None)):
        return hook
    if "langchain" in node.span.scope or "ls_retriever_name" in str(node.attributes):
        return "langchain"
    return "mcp" if "mcp.method.name" in node.attributes and node.span.scope != "playhead.proxy" else None


def _best(*copies: Value | None) -> Value | None:
    return min(filter(None, copies), key=lambda copy: bool(copy.damage), default=None)


def _fault(step: ToolCall, arguments: Value | None, result: Value | None, cut_lengths: set[int]) -> str | None:
    if arguments is None and result is None:
        return "content_off"
    if arguments and arguments.damage:
        return arguments.damage
    if step.error is not None:
        return None if step.text else placeholder_in(step.error)
    if result is None:
        return None if step.wire is not None else "result_missing"
    is_plain = isinstance(jsontext.parse_or_text(result.raw), str) if len(result.raw) in cut_lengths else False
    return result.damage or ("truncated" if is_plain and len(step.text or "") <= len(result.raw) else None)
