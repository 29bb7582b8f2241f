"""The requests of one session. Each repeats the one before it, so only what it adds is parsed."""

from collections import deque
from functools import lru_cache

import msgspec
from msgspec import Struct

from playhead import protocols
from playhead.dialects.messages import read_flat_item, read_history, read_item
from playhead.dialects.parts import UNRECORDED
from playhead.dialects.spread import Spread
from playhead.dialects.values import Damage, placeholder_in, structure
from playhead.protocols.content import Body, as_list, as_object, present, read_content, string
from playhead.session import jsontext
from playhead.session.jsontext import Json
from playhead.session.messages import Message, ToolDefinition

_HISTORY_KEYS = ("messages", "contents", "input", "prompt", "input_messages", "message")
_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_REMEMBERED = 4  # sub-agents take turns with the main one


class Prompt(Struct, gc=False):
    """One copy of a request. Prompts share their messages and tools, so none is ever changed."""

    messages: list[Message]  # without the leading system messages
    system: str = ""
    tools: list[ToolDefinition] | None = None
    model: str | None = None
    params: Body | None = None  # only a provider's whole request body has them
    whole: bool = True  # False where some of the messages are missing
    unrecorded: bool = False  # the messages are there, but not what they said
    damage: Damage | None = None
    in_json: bool = True  # a text inside whole JSON can't have been cut by an attribute limit

    def extended(self, added: list[Message], damage: Damage | None = None) -> "Prompt":
        system, messages = self.system, self.messages[:-1] + protocols.regroup(self.messages[-1:] + added)
        if messages and messages[0].role == "system":
            request = protocols.conversation(messages, system)
            system, messages = request.system or "", request.messages or []
        unrecorded = self.unrecorded or any(map(is_unrecorded, added))
        return Prompt(
            messages, system, self.tools, self.model, self.params, self.whole, unrecorded, self.damage or damage,
            self.in_json,
        )  # fmt: skip


def is_unrecorded(message: Message) -> bool:
    return message.text == UNRECORDED or any(call.arguments == UNRECORDED for call in message.calls)


class Histories:
    def __init__(self) -> None:
        self._texts: deque[tuple[str, str, Prompt]] = deque(maxlen=_REMEMBERED)
        self._entries: dict[int, Body] = {}
        self._read_entries: dict[int, tuple[list[Message], Damage | None]] = {}

    def read(self, value: Json) -> Prompt | None:
        """None unless `value` holds messages."""
        if not isinstance(value, str):
            return _read_payload(value, _placeholder_in_value(value))
        for head, tail, earlier in self._texts:
            if value.startswith(head) and value.endswith(tail):
                end = len(value) - len(tail)
                added = value[len(head) : end].lstrip()
                if not added and end >= len(head):
                    return earlier
                if added.startswith(",") and (messages := _parse_history(f"[{added[1:]}]")):
                    prompt = earlier.extended(messages, placeholder_in(added))
                    self._texts.appendleft((value[:end], tail, prompt))
                    return prompt
        return self._read_afresh(value)

    def _read_afresh(self, text: str) -> Prompt | None:
        history, tools = text, None
        try:
            members = _members(text) if text.startswith("{") else {}
            if members:
                tools = read_tools(bytes(members.pop("tools")).decode()) if "tools" in members else None
                payload = {key: jsontext.parse(bytes(member)) for key, member in members.items()}
                history = next((bytes(members[key]).decode() for key in _HISTORY_KEYS if key in members), "")
        except (ValueError, RecursionError):
            members = {}
        prompt = _read_payload(payload if members else structure(text), placeholder_in(history or text), tools)
        # Later requests add their messages just after the last of these.
        listed = history.rstrip("] \n")
        if prompt and listed.startswith("[") and listed.endswith("}") and (start := text.find(listed)) >= 0:
            self._texts.appendleft((text[: start + len(listed)], text[start + len(listed) :], prompt))
        return prompt

    def read_spread(self, spread: Spread, *, may_lack_start: bool) -> Prompt | None:
        entries = spread.entries()
        if may_lack_start and self._continues(entries):
            first = next(iter(entries))
            start = {index: entry for index, entry in self._entries.items() if index <= first}
            entries = dict(sorted((entries | start).items()))
        read = {}
        for index, entry in entries.items():
            if self._entries.get(index) == entry:
                read[index] = self._read_entries[index]
            else:
                damages = (placeholder_in(value) for value in entry.values() if isinstance(value, str))
                read[index] = read_flat_item(entry) or [], next(filter(None, damages), None)
        self._entries, self._read_entries = entries, read
        if not read:
            return None
        has_start = 0 in entries and any(name.endswith("role") for name in entries[0])
        return Prompt([], whole=has_start or not may_lack_start, in_json=False).extended(
            [message for messages, _ in read.values() for message in messages],
            next((damage for _, damage in read.values() if damage), None),
        )

    def _continues(self, entries: dict[int, Body]) -> bool:
        """Whether what is left of a list whose start was dropped overlaps the previous request's, and agrees."""
        shared = [index for index in entries if index in self._entries]
        return len(shared) > 1 and all(entries[index].items() <= self._entries[index].items() for index in shared)


def _parse_history(text: str) -> list[Message] | None:
    try:
        return read_history(jsontext.parse(text))
    except ValueError:
        return None


def _placeholder_in_value(value: Json) -> Damage | None:
    return placeholder_in(jsontext.dump(value))


def _read_payload(payload: Json, damage: Damage | None, tools: list[ToolDefinition] | None = None) -> Prompt | None:
    body = as_object(payload)
    if "kwargs" in body and "lc" not in body:  # a traced function's arguments
        body = as_object(body["kwargs"]) or {"messages": next(iter(as_list(body.get("args"))), None)}
    history = next((body[key] for key in _HISTORY_KEYS if body.get(key) is not None), None)
    if isinstance(history, str) and "model" in body:
        history = [{"role": "user", "content": history}]
    messages = read_history(structure(history) if body else payload) or (read_item(body) if "role" in body else None)
    if not messages:
        return None
    config = as_object(body.get("config"))  # where Google's SDKs keep all but the history
    if tools is None and (given := body.get("tools", config.get("tools", body.get("functions")))):
        tools = read_tools(given)
    system = next(filter(None, (holder.get(key) for holder in (body, config) for key in _SYSTEM_KEYS)), None)
    prompt = Prompt([], read_system(system), tools, damage=damage)
    if model := string(body.get("model")):
        settings = {key: value for key, value in body.items() if key != "config"} | present(**config)
        prompt.model, prompt.tools, prompt.params = model, tools or [], protocols.read_params(settings)
    return prompt.extended(messages)


_SYSTEM_KEYS = ("system", "instructions", "system_instruction", "systemInstruction")


def read_system(value: Json) -> str:
    """Instructions as plain text, as parts, or as the JSON text of parts."""
    if isinstance(value, str):
        parts = structure(value) if value.startswith("[") else None
        if not parts or not isinstance(parts, list) or not all(isinstance(part, dict | str) for part in parts):
            return value
        value = parts
    parts = as_list(as_object(value).get("parts", value))
    return read_content("system", [as_object(part).get("content", part) for part in parts]).text


def read_tools(value: Json) -> list[ToolDefinition] | None:
    return _read_tools_text(value) if isinstance(value, str) else _read_tools(value)


@lru_cache(maxsize=64)
def _read_tools_text(text: str) -> list[ToolDefinition] | None:
    """An agent offers the same tools in session after session."""
    return _read_tools(structure(text))


def _read_tools(value: Json) -> list[ToolDefinition] | None:
    if not isinstance(value, list | dict):
        return None
    tools: list[ToolDefinition] = []
    for tool in map(structure, as_list(value)):
        if not isinstance(tool, dict) or ("function" not in tool and placeholder_in(str(tool.get("name", "")))):
            return None
        tool = tool.get("toolSpec", tool)
        if schema := as_object(as_object(as_object(tool).get("inputSchema")).get("json")):
            tool = tool | {"inputSchema": schema}
        tools += protocols.read_tools(tool)
    for tool in tools:
        tool.parameters = tool.parameters or None
    return tools
