"""The read-only tools through which an agent judge looks at a session that is too long to show whole."""

from playhead.evaluate.builtins.judging.transcript import Entry, as_data
from playhead.session.jsontext import Json
from playhead.session.messages import Message, ToolDefinition, ToolRequest

PAGE_ENTRIES = 60
PAGE_CHARACTERS = 8000
_GLIMPSE = 160
_MOST_HITS = 20


def _tool(name: str, description: str, required: str, **properties: str) -> ToolDefinition:
    typed = {key: {"type": kind} for key, kind in properties.items()}
    return ToolDefinition(name, description, {"type": "object", "properties": typed, "required": [required]})


TOOLS = [
    _tool("outline", f"The beginnings of {PAGE_ENTRIES} entries, from entry number `n`.", "n", n="integer"),
    _tool("read", "Entry number `n` in full. A long one continues at `offset`.", "n", n="integer", offset="integer"),
    _tool("search", "The entries that hold this text, in any case.", "text", text="string"),
]


class Inspector:
    def __init__(self, entries: list[Entry]) -> None:
        self._lines = [as_data(entry) for entry in entries]

    def answer(self, call: ToolRequest) -> Message:
        try:
            return Message("tool", self._run(call.tool, call.arguments), call_id=call.id)
        except (ValueError, TypeError, LookupError, AttributeError):
            usage = f"Use outline(n), read(n, offset) or search(text), with n from 1 to {len(self._lines)}."
            return Message("tool", usage, call_id=call.id, is_error=True)

    def outline(self, start: int) -> str:
        page = self._lines[start - 1 : start - 1 + PAGE_ENTRIES]
        glimpses = [line if len(line) <= _GLIMPSE else f"{line[:_GLIMPSE]}… ({len(line)} characters)" for line in page]
        return "\n".join([*glimpses, f"(entries {start} to {start + len(page) - 1} of {len(self._lines)})"])

    def _run(self, tool: str, arguments: Json) -> str:
        if tool == "search":
            return self._search(arguments["text"])
        number = int(arguments["n"])
        if tool not in ("outline", "read") or not 1 <= number <= len(self._lines):
            raise LookupError
        return self.outline(number) if tool == "outline" else self._read(number, int(arguments.get("offset") or 0))

    def _read(self, number: int, offset: int) -> str:
        line, end = self._lines[number - 1], max(offset, 0) + PAGE_CHARACTERS
        return line[end - PAGE_CHARACTERS : end] + (f"\n(continues at offset {end})" if end < len(line) else "")

    def _search(self, text: str) -> str:
        wanted = as_data(str(text))[1:-1].lower()
        places = ((number, line, line.lower().find(wanted)) for number, line in enumerate(self._lines, 1))
        hits = [
            f"entry {number}, offset {at}: {line[max(at - _GLIMPSE, 0) : at + _GLIMPSE]}"
            for number, line, at in places
            if at >= 0
        ]
        return "\n".join([*hits[:_MOST_HITS], f"({len(hits)} entries hold it)"])
