"""Comparing the messages of two requests. Ids, JSON spacing and the order of parallel results don't count."""

from collections.abc import Iterator
from itertools import groupby

from playhead.experiment.tools import ToolRule
from playhead.protocols.params import CONTINUATIONS
from playhead.session.differences import differences
from playhead.session.jsontext import Json, as_text, canonical, parse_or_text
from playhead.session.messages import Message, ModelRequest, new_messages
from playhead.session.replay import Difference
from playhead.tape.keys import comparable
from playhead.tape.model.findings import Findings
from playhead.tape.model.masks import Masks

# Frameworks and providers put a result or a failure under one of these after the span has taken its copy.
_ENVELOPES = ("error", "result", "output")


def compare_history(
    recorded: ModelRequest, actual: ModelRequest, masks: Masks, findings: Findings, *, chained: bool
) -> None:
    """`chained` says that the agent sent only what is new, and the sidecar filled in the rest."""
    if recorded.messages is None:
        findings.unrecorded("/messages", actual.messages)
        return
    before, now = _in_call_order(recorded.messages), _in_call_order(actual.messages or [])
    only_new = continues(recorded) or (chained and len(new_messages(before)) == len(before))
    skipped = len(now) - len(new_messages(now)) if only_new else 0
    if only_new and not skipped and recorded.messages != actual.messages:
        findings.different.append(Difference("/messages", recorded="the earlier messages", absent="actual"))
    schemas = {tool.name: tool.parameters for tool in actual.tools or ()}
    for index, (theirs, ours) in enumerate(zip(before, now[skipped:], strict=False), skipped):
        if theirs is not ours:
            _message(theirs, ours, f"/messages/{index}", schemas, masks, findings)
    if extra := now[skipped + len(before) :]:
        findings.different.append(
            Difference(f"/messages/{len(now) - len(extra)}", actual=_gist(extra[0]), absent="recorded")
        )
    elif lacking := before[len(now) - skipped :]:
        findings.different.append(Difference(f"/messages/{len(now)}", recorded=_gist(lacking[0]), absent="actual"))


def continues(request: ModelRequest) -> bool:
    """Whether the provider held the earlier history, so that the request shows only what is new."""
    messages = request.messages or []
    if not messages or len(new_messages(messages)) < len(messages):
        return False
    return messages[0].role == "tool" or any(name in request.params for name in CONTINUATIONS)


def _in_call_order(messages: list[Message]) -> list[Message]:
    ordered: list[Message] = []
    for is_result, group in groupby(messages, lambda message: message.role == "tool"):
        run = list(group)
        places = {call.id: place for place, call in enumerate(ordered[-1].calls)} if is_result and ordered else {}
        ordered += sorted(run, key=lambda result: places.get(result.call_id, 0)) if len(places) > 1 else run
    return ordered


def _message(
    recorded: Message, actual: Message, path: str, schemas: dict[str, Json], masks: Masks, findings: Findings
) -> None:
    if recorded.role != actual.role:
        findings.different.append(Difference(path, _gist(recorded), _gist(actual)))
        return
    if not _same_text(recorded, actual, masks):
        findings.different.append(Difference(f"{path}/text", recorded.text, actual.text))
    if recorded.calls != actual.calls:
        was, now = (
            [{call.tool: comparable(call.arguments, ToolRule(), schemas.get(call.tool))} for call in message.calls]
            for message in (recorded, actual)
        )
        findings.different += differences(masks.ignoring(was), masks.ignoring(now), f"{path}/calls")
    if actual.role != "assistant":  # a model's attachments are its own reasoning, which no reply from a span carries
        _attachments(recorded.attachments, actual.attachments, f"{path}/attachments", findings)


def _same_text(recorded: Message, actual: Message, masks: Masks) -> bool:
    if masks.ignoring(recorded.text) == masks.ignoring(actual.text):
        return True
    if actual.role not in ("tool", "assistant"):
        return False
    was, now = (masks.ignoring(parse_or_text(message.text)) for message in (recorded, actual))
    pairs = [(was, now), (was, _unwrapped(now)), (_unwrapped(was), now)] if actual.role == "tool" else [(was, now)]
    return any(canonical(theirs) == canonical(ours) for theirs, ours in pairs)


def _unwrapped(value: Json) -> Json:
    if isinstance(value, dict) and len(value) == 1 and next(iter(value)) in _ENVELOPES:
        inner = next(iter(value.values()))
        return parse_or_text(inner) if isinstance(inner, str) else inner
    return value


def _attachments(recorded: list[Json], actual: list[Json], path: str, findings: Findings) -> None:
    if len(recorded) < len(actual):
        findings.unknown.append(path)
    elif (was := list(map(_payload, recorded))) != (now := list(map(_payload, actual))):
        findings.different.append(Difference(path, [text[:200] for text in was], [text[:200] for text in now]))


def _payload(part: Json) -> str:
    """An image or file's address or data, which every shape holds as its longest text."""
    return max(_texts(part), key=len, default="").rpartition(";base64,")[2]


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _gist(message: Message) -> str:
    calls = [f"{call.tool}({as_text(call.arguments)})" for call in message.calls]
    return f"{message.role}: {' '.join(filter(None, [message.text, *calls]))}"
