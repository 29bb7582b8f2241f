"""One conversation of two turns, for each vendor's test to write in its own containers."""

import csv
import hashlib
import io
import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

BEGAN = datetime(2026, 7, 20, 13, 31, 26, 122000, UTC)
CONVERSATION = "chat-7"
MODEL = "gpt-5-mini"
ORDER = {"order_id": "A-1", "total": 61.5, "gift": False, "item": 'Théière "d\'été", 茶壺', "serial": 2**63 + 1}
TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": {"type": "object"}}}
    for name in ("lookup_order", "issue_refund")
]
# Each turn's input, its one tool call (tool, arguments, result, error), and its output.
TURNS = [
    ("Where is A-1?", ("lookup_order", {"order_id": "A-1"}, ORDER, None), "Delivered.\nÀ bientôt!"),
    ("Refund it; now.", ("issue_refund", {"order_id": "A-1", "amount": 61.5}, None, "too late"), "I can't."),
]


@dataclass
class Step:
    kind: str  # agent, llm or tool
    name: str
    trace: str
    id: str
    parent: str | None
    start: datetime
    end: datetime
    input: object
    output: object
    error: str | None = None
    call_id: str | None = None


def _hex(name, digits):
    return hashlib.sha256(name.encode()).hexdigest()[:digits]


def _tell():
    steps, history = [], [{"role": "system", "content": "You run a refund desk."}]
    for turn, (asked, (tool, arguments, result, error), answer) in enumerate(TURNS):
        trace, root, began = _hex(f"trace {turn}", 32), _hex(f"root {turn}", 16), BEGAN + timedelta(minutes=turn)
        call = {
            "id": f"call_{turn}",
            "type": "function",
            "function": {"name": tool, "arguments": json.dumps(arguments)},
        }
        asking, answering = {"role": "assistant", "tool_calls": [call]}, {"role": "assistant", "content": answer}
        seen = {"role": "tool", "tool_call_id": call["id"], "content": error or json.dumps(result, ensure_ascii=False)}
        history = [*history, {"role": "user", "content": asked}]
        children = [
            ("llm", "chat", {"messages": history}, asking, None, None),
            ("tool", tool, arguments, result, error, call["id"]),
            ("llm", "chat", {"messages": [*history, asking, seen]}, answering, None, None),
        ]
        steps.append(Step("agent", "desk", trace, root, None, began, began + timedelta(seconds=9), asked, answer))
        for number, (kind, name, *rest) in enumerate(children):
            start, end = (began + timedelta(seconds=2 * number + offset) for offset in (1, 2))
            steps.append(Step(kind, name, trace, _hex(f"{turn} {number}", 16), root, start, end, *rest))
        history = [*history, asking, seen, answering]
    return steps, history


STEPS, MESSAGES = _tell()
ROOTS = [step for step in STEPS if step.kind == "agent"]


def trace_of(root):
    return [step for step in STEPS if step.trace == root.trace]


def nanoseconds(moment):
    return round(moment.timestamp() * 1000) * 10**6


def text(value):
    return value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False)


def openinference(step):
    """The attributes of a step, for containers that hold real spans."""
    attributes = {
        "openinference.span.kind": step.kind.upper(),
        "session.id": CONVERSATION,
        "input.value": text(step.input),
        "output.value": text(step.output),
    }
    if step.kind == "tool":
        attributes["tool.name"] = step.name
    if step.kind == "llm":
        attributes |= {"llm.model_name": MODEL, "llm.token_count.prompt": 100, "llm.token_count.completion": 10}
    return {key: value for key, value in attributes.items() if value is not None}


def as_json(value):
    return json.dumps(value, indent=2, ensure_ascii=False)


def as_jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def as_csv(rows, cell=text):
    rows, table = list(rows), io.StringIO()
    writer = csv.DictWriter(table, list(dict.fromkeys(name for row in rows for name in row)), lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: cell(value) for name, value in row.items()} for row in rows)
    return table.getvalue()


def outline(session):
    """Each turn's input, tool calls and output."""
    calls = ([step for step in turn.steps if hasattr(step, "tool")] for turn in session.turns)
    return [
        (
            turn.input,
            *((call.tool, call.arguments, None if call.error else call.result, call.error) for call in own),
            turn.output,
        )
        for turn, own in zip(session.turns, calls, strict=True)
    ]


def assert_told(imported):
    assert imported.summary.errors == []
    assert imported.summary.advice == []
    (session,) = imported.sessions
    assert outline(session) == TURNS
    assert (session.replayable, session.conversation_id) == (True, CONVERSATION)
    assert (session.usage.input_tokens, session.usage.output_tokens) == (400, 40)
    assert [len(call.request.messages) for call in session.model_calls] == [1, 3, 5, 7]


def page_of(rows, cursor, size=3):
    """A page of `rows`, and the cursor of the next."""
    start = int(cursor or 0)
    return rows[start : start + size], str(start + size) if start + size < len(rows) else None
