"""Putting the steps that the agent never saw back into its later requests."""

from msgspec import Struct

from playhead.protocols import Protocol
from playhead.protocols.content import Body, as_list
from playhead.session.jsontext import canonical, parse_or_text
from playhead.session.messages import Message


class Handed(Struct, eq=False):
    """A reply that the agent was given, and what was kept from it."""

    protocol: Protocol
    reply: Message
    prompt: list[Message]  # the last of what the agent had sent, which shows a later request to continue this one
    before: list[Body]  # the hidden steps that led to it
    whole: list[Body] | None = None  # the reply with the calls that the sidecar answered itself, if it was split
    results: list[Body] = []  # of those calls

    @property
    def hides(self) -> bool:
        return bool(self.before or self.whole)


class LostAnchorError(Exception):
    """The conversation goes on, but the agent has changed the reply that the hidden steps belong before."""


def splice(protocol: Protocol, items: list[Body], handed: list[Handed], this_turn_only: bool) -> list[Body]:
    """From the end, since an agent that trims its history keeps the end."""
    ours = [each for each in handed if each.protocol is protocol]
    if not any(each.hides for each in ours):
        return items
    read = [protocol.read_item(item) for item in items]
    asked = [at for at, messages in enumerate(read) if [message.role for message in messages] == ["user"]]
    replies = [run for run in _replies(read) if not this_turn_only or not asked or run.start > asked[-1]]
    spliced = list(items)
    for each in reversed(ours):
        found = next((at for at in reversed(range(len(replies))) if _is(each.reply, read[replies[at]])), None)
        if found is not None:
            run, replies = replies[found], replies[:found]
            rest = _with_results(protocol, each.results, spliced[run.stop :])
            spliced[run.start :] = [*each.before, *(each.whole or spliced[run]), *rest]
        elif each.hides and replies and replies[-1].start and read[replies[-1].start - 1][-1:] == each.prompt:
            # A sub-agent may be asked in the very same words, but its caller's reply to them was a call.
            tools = [call.tool for item in read[replies[-1]] for message in item for call in message.calls]
            if tools == [call.tool for call in each.reply.calls]:
                raise LostAnchorError
    return spliced


def _replies(read: list[list[Message]]) -> list[slice]:
    """One reply may take several items, and some of those, such as reasoning, hold no message."""
    runs: list[slice] = []
    for at, messages in enumerate(read):
        if all(message.role == "assistant" for message in messages):
            start = runs.pop().start if runs and runs[-1].stop == at else at
            runs.append(slice(start, at + 1))
    return runs


def _is(reply: Message, read: list[list[Message]]) -> bool:
    messages = [message for item in read for message in item]
    calls = [call for message in messages for call in message.calls]
    if reply.calls:
        first = reply.calls[0]
        return any(
            call.id == first.id if call.id else (call.tool, call.arguments) == (first.tool, first.arguments)
            for call in calls
        )
    text = "".join(message.text for message in messages).strip()
    return not calls and canonical(parse_or_text(text)) == canonical(parse_or_text(reply.text.strip()))


def _with_results(protocol: Protocol, results: list[Body], following: list[Body]) -> list[Body]:
    key = protocol.results_key
    if results and key and following and isinstance(following[0].get(key), list):
        return [following[0] | {key: results + as_list(following[0][key])}, *following[1:]]
    return protocol.group_results(results) + following
