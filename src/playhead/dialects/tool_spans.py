"""A tool or retriever span: its arguments and its result, out of whatever envelopes they came in."""

from msgspec import Struct

from playhead.dialects.failures import read_failure
from playhead.dialects.messages import langchain_fields
from playhead.dialects.node import Node
from playhead.dialects.parts import unblock
from playhead.dialects.spread import Spread
from playhead.dialects.values import Damage, decode, from_repr, is_cut_json, placeholder_in, structure
from playhead.protocols.content import as_list, as_object, objects, string
from playhead.session import jsontext
from playhead.session.jsontext import Json

_NAME_PREFIXES = ("execute_tool ", "running tool: ", "MCP send ", "tools/call ", "Function: ", "Tool: ", "ai.toolCall ")
_CALL_ID_KEYS = ("lc_tool_call_id", "tool_call_id", "toolCallId")


class Value(Struct, gc=False):
    """One copy of a tool's arguments or of its result."""

    value: Json
    raw: str
    damage: Damage | None = None
    from_repr: bool = False


class ToolReading(Struct, eq=False):
    node: Node
    tool: str
    call_id: str | None = None
    arguments: Value | None = None
    result: Value | None = None
    error: str | None = None
    error_type: str | None = None
    server: str | None = None
    wire: Json = None
    delegates: bool = False


def read_tool(node: Node) -> ToolReading:
    facts = node.facts
    reading = ToolReading(node, tool_name(node), string(facts.get("call_id")), server=string(facts.get("server")))
    reading.error, reading.error_type = read_failure(node)
    if "wire" in facts:
        reading.wire = decode(facts["wire"])
    for copy in node.copies("input"):
        if not isinstance(copy, Spread) and (reading.arguments is None or reading.arguments.damage):
            reading.arguments = _open_arguments(reading, read_value(copy))
    for copy in node.copies("output"):
        if not isinstance(copy, Spread) and (reading.result is None or reading.result.damage):
            reading.result = _open_result(reading, read_value(copy))
    if node.kind == "retriever":
        _as_retrieval(reading)
    if reading.call_id is None and "metadata" in facts:
        reading.call_id = _call_id_in(structure(facts["metadata"]))
    if reading.result and facts.get("cut"):
        reading.result.damage = "truncated"
    return reading


def tool_name(node: Node) -> str:
    if name := string(node.facts.get("tool")):
        return name
    name = node.span.name
    for prefix in _NAME_PREFIXES:
        name = name.removeprefix(prefix)
    return name


def read_value(copy: Json) -> Value:
    if not isinstance(copy, str):
        raw = jsontext.dump(copy)
        return Value(copy, raw, placeholder_in(raw))
    try:
        return Value(jsontext.parse(copy), copy, placeholder_in(copy))
    except ValueError:
        if (literal := from_repr(copy)) is not None:
            return Value(literal, copy, placeholder_in(copy), from_repr=True)
        return Value(copy, copy, placeholder_in(copy) or ("truncated" if is_cut_json(copy) else None))


def _call_id_in(holder: Json) -> str | None:
    return next(filter(None, (string(as_object(holder).get(key)) for key in _CALL_ID_KEYS)), None)


def _open_arguments(reading: ToolReading, given: Value) -> Value:
    value = given.value
    if isinstance(value, str) and value.startswith("{"):  # encoded twice
        return read_value(value) if value != given.raw else given
    if isinstance(value, list) and (part := _only_part(value, "tool_call")):
        return read_value(part.get("arguments", {}))
    if not isinstance(value, dict):
        return given
    if "input_str" in value:  # a LangChain callback's arguments
        reading.call_id = reading.call_id or _call_id_in(value.get("kwargs"))
        return read_value(value.get("inputs") or value["input_str"])
    if value.get("type") == "tool_call" and "args" in value:
        reading.call_id = reading.call_id or string(value.get("id"))
        return read_value(value["args"])
    if isinstance(value.get("kwargs"), dict) and value.keys() <= {"args", "kwargs", "sanitize_inputs_outputs"}:
        positional = as_list(value.get("args"))
        return read_value({"args": positional, **value["kwargs"]} if positional else value["kwargs"])
    if len(value) == 1 and isinstance(inner := value.get("input"), str) and (literal := from_repr(inner)):
        return Value(literal, inner, given.damage, from_repr=True)
    return given


def _open_result(reading: ToolReading, given: Value) -> Value:
    value = given.value
    if isinstance(value, list):
        if part := _only_part(value, "tool_call_response"):
            value = part.get("response", part.get("result"))
        return given if (opened := unblock(value)) is given.value else read_value(opened)
    if not isinstance(value, dict):
        return given
    if value.keys() >= {"tool_name", "raw_input", "raw_output"}:  # LlamaIndex's ToolOutput
        if value.get("is_error"):
            reading.error = reading.error or jsontext.as_text(value["raw_output"])
        return read_value(value["raw_output"])
    inner = value["output"] if "output" in value and value.keys() <= {"output", "kwargs"} else value
    if "type" in as_object(inner) or "tool_call_id" in as_object(inner):
        message = langchain_fields({"type": "tool"} | inner)
        if message and message["role"] == "tool" and "tool_call_id" in message:
            reading.call_id = reading.call_id or string(message["tool_call_id"])
            result = read_value(message["content"])
            if message.get("status") == "error":
                reading.error = reading.error or result.raw
            return result
    return read_value(inner) if inner is not value and "kwargs" in value else given


def _only_part(messages: list[Json], kind: str) -> dict[str, Json] | None:
    """A tool span may hold its call, or its result, as a GenAI message."""
    parts = objects(as_object(messages[0]).get("parts")) if len(messages) == 1 else []
    return parts[0] if len(parts) == 1 and parts[0].get("type") == kind else None


def _as_retrieval(reading: ToolReading) -> None:
    """Every producer's retrieval as LangChain has it: a `query`, and documents with `page_content` and `metadata`."""
    if reading.arguments and not isinstance(reading.arguments.value, dict):
        given = reading.arguments
        given.value = {"query": given.value if isinstance(given.value, str) else given.raw}
    found = reading.result.value if reading.result else None
    found = as_object(found).get("documents", as_object(found).get("output", found))
    for copy in reading.node.copies("documents"):
        if (
            not (isinstance(found, list) and len(objects(found)) == len(found))
            or not reading.node.span.dropped_attributes
        ):
            found = copy.items() if isinstance(copy, Spread) else structure(copy)
    if isinstance(found, list) and len(objects(found)) == len(found):
        reading.result = read_value([_document(item) for item in found])


def _document(item: dict[str, Json]) -> dict[str, Json]:
    fields = as_object(item.get("document") or item.get("kwargs")) or item
    if "page_content" not in fields and "content" not in fields:
        return item
    document = {
        "page_content": fields.get("page_content", fields.get("content")),
        "metadata": as_object(structure(fields.get("metadata"))),
    }
    return document | ({"id": fields["id"]} if fields.get("id") is not None else {})
