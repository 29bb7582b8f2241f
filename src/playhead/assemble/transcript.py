"""A session from a bare list of chat messages."""

from msgspec.structs import replace

from playhead import protocols
from playhead.assemble.tool_calls import Use, as_step, note_answers
from playhead.dialects.history import read_system, read_tools
from playhead.dialects.messages import read_item
from playhead.dialects.node import Node
from playhead.protocols.content import as_list, as_object, string
from playhead.session import jsontext
from playhead.session.messages import ModelRequest
from playhead.session.model import ModelCall, ToolCall, Turn


def read_transcript(node: Node) -> tuple[list[Turn], dict[Use, ToolCall]]:
    given = as_object(jsontext.parse(node.facts["transcript"]))
    read = [message for item in as_list(given.get("messages")) for message in read_item(item) or ()]
    whole = protocols.conversation(read, read_system(given.get("system")))
    whole.model, whole.tools = string(given.get("model")), read_tools(given.get("tools"))
    return turns_in(whole, node)


def turns_in(whole: ModelRequest, node: Node, start: int = 0) -> tuple[list[Turn], dict[Use, ToolCall]]:
    """What a history shows to have happened, from its message number `start`."""
    messages = whole.messages or []
    turns: list[Turn] = []
    steps: dict[Use, ToolCall] = {}
    for at, message in enumerate(messages[start:], start):
        if message.role == "user" or not turns:
            turns.append(Turn(input=message.text if message.role == "user" else ""))
        if message.role != "assistant":
            continue
        request = replace(whole, messages=messages[:at])
        finish = "tool_calls" if message.calls else "stop"
        turns[-1].steps.append(ModelCall(request=request, reply=message, finish_reason=finish))
        turns[-1].output = "" if message.calls else message.text
        uses = [Use(node, request=call) for call in message.calls]
        note_answers(uses, messages[at : at + 1 + len(uses)])
        for use in uses:
            steps[use] = as_step(use, set())
            turns[-1].steps.append(steps[use])
    return turns, steps
