"""A session as a judge reads it: numbered entries, each one line of JSON, so that no text can pose as anything else."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from playhead.session.jsontext import Json, dump
from playhead.session.model import ModelCall, Session, ToolCall

Entry: TypeAlias = dict[str, Json]


def entries(session: Session) -> list[Entry]:
    return [{"n": number, **entry} for number, entry in enumerate(_entries(session), 1)]


def as_data(value: Json) -> str:
    """With `<` escaped, it can neither close our tags nor spell a model's own control tokens, such as <|im_end|>."""
    return dump(value).replace("<", "\\u003c")


def enclosed(tag: str, values: Iterable[Json]) -> str:
    return "\n".join([f"<{tag}>", *map(as_data, values), f"</{tag}>"])


def _entries(session: Session) -> Iterator[Entry]:
    prompts: set[str] = set()
    for turn in session.turns:
        for step in turn.steps:
            if isinstance(step, ModelCall) and (prompt := step.request.system) and prompt not in prompts:
                prompts.add(prompt)
                yield {"system_prompt": prompt}
        yield {"user": turn.input}
        for step in turn.steps:
            if isinstance(step, ToolCall):
                yield _tool_entry(step)
            elif step.reply and step.reply.text.strip() not in ("", turn.output.strip()):
                yield {"agent_said": step.reply.text}
        yield {"agent_answer": turn.output, **({"error": turn.error} if turn.error else {})}


def _tool_entry(call: ToolCall) -> Entry:
    entry: Entry = {"tool": call.tool, "arguments": call.arguments}
    if call.error is not None:
        return entry | {"error": call.error}
    entry["result"] = call.text if call.result is None else call.result
    return entry | ({"recording_incomplete": call.unservable} if call.unservable else {})
