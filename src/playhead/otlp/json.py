"""OTLP/JSON to protobuf.

Protobuf's own JSON parser reads OTLP's hex ids as base64, gives up on the whole request for one bad span, and is
several times slower than this.
"""

import base64
import functools
from collections.abc import Callable
from typing import Any, TypeVar

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from playhead.otlp.signals import MAX_DEPTH, UNREADABLE_ID
from playhead.session.jsontext import Json

M = TypeVar("M", bound=Message)
Reader = Callable[[Any, Json, int], None]

_ID_DIGITS = {"trace_id": 32, "span_id": 16, "parent_span_id": 16}
_ITEMS = ("spans", "log_records")
_UNREADABLE = (ValueError, TypeError, AttributeError, OverflowError)


def from_json(document: Json, message_type: type[M]) -> M:
    """Raise ValueError unless the parsed JSON has the message's shape.

    A span or log record that can't be read becomes one with `UNREADABLE_ID`.
    """
    message = message_type()
    try:
        _fill(message, document, 0)
    except _UNREADABLE as error:
        raise ValueError(f"it does not have the shape of {message_type.__name__}") from error
    return message


def _fill(message: Message, fields: Json, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise ValueError("nested too deeply")
    readers = _readers(message.DESCRIPTOR)
    for name, value in fields.items():
        if value is not None and (reader := readers.get(name)):
            reader(message, value, depth + 1)


@functools.cache
def _readers(descriptor: Any) -> dict[str, Reader]:
    return {name: _reader(field) for field in descriptor.fields for name in (field.name, field.json_name)}


def _reader(field: Any) -> Reader:
    name = field.name
    if field.message_type is None:
        convert = _converter(field)
        if field.is_repeated:
            return lambda message, values, _: getattr(message, name).extend(map(convert, _list(values)))
        return lambda message, value, _: setattr(message, name, convert(value))
    if not field.is_repeated:
        return lambda message, value, depth: _fill_child(getattr(message, name), value, depth)
    add = _add_items if name in _ITEMS else _add_pairs if field.message_type.name == "KeyValue" else _add_children
    return lambda message, values, depth: add(getattr(message, name), _list(values), depth)


def _fill_child(child: Message, fields: Json, depth: int) -> None:
    child.SetInParent()
    _fill(child, fields, depth)


def _add_children(children: Any, values: list[Json], depth: int) -> None:
    for value in values:
        _fill(children.add(), value, depth)


def _add_pairs(pairs: Any, values: list[Json], depth: int) -> None:
    for pair in values:
        try:  # nearly every attribute is a string
            text, key = pair["value"]["stringValue"], pair["key"]
        except (KeyError, TypeError):
            text = None
        if text is None:
            _fill(pairs.add(), pair, depth)
        else:
            pairs.add(key=key).value.string_value = text


def _add_items(items: Any, values: list[Json], depth: int) -> None:
    for value in values:
        item = items.add()
        try:
            _fill(item, value, depth)
        except _UNREADABLE:
            item.Clear()
            item.trace_id = UNREADABLE_ID


def _converter(field: Any) -> Callable[[Json], object]:
    if field.name in _ID_DIGITS:
        return functools.partial(_id, digits=_ID_DIGITS[field.name])
    match field.type:
        case FieldDescriptor.TYPE_STRING | FieldDescriptor.TYPE_BOOL:
            return lambda value: value
        case FieldDescriptor.TYPE_BYTES:
            return _base64
        case FieldDescriptor.TYPE_DOUBLE:
            return float
        case FieldDescriptor.TYPE_ENUM:
            numbers = {value.name: value.number for value in field.enum_type.values}
            return lambda value: numbers.get(value, 0) if isinstance(value, str) else value
        case _:
            return int


def _id(text: str, digits: int) -> bytes:
    """Hex by the specification, but some exporters send base64. Jaeger leaves out leading zeros."""
    try:
        return bytes.fromhex(text.zfill(digits)) if text else b""
    except ValueError:
        return _base64(text)


def _base64(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "==")


def _list(values: Json) -> list[Json]:
    if not isinstance(values, list):
        raise TypeError("expected a list")
    return values
