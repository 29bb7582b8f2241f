"""Saving what can be saved of a request that protobuf refuses whole.

Exporters that cut a string mid-character, or hold half an emoji, write invalid UTF-8.
"""

import struct
from typing import Any

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass
from google.protobuf.unknown_fields import UnknownFieldSet

from playhead.otlp.signals import MAX_DEPTH, UNREADABLE_ID

_VARINT, _FIXED64, _DELIMITED, _FIXED32 = 0, 1, 2, 5


def mend(descriptor: Any, raw: bytes, depth: int = 0) -> bytes:
    """Replace invalid UTF-8, and mark each span or log record that is beyond repair. Raise DecodeError otherwise."""
    if depth > MAX_DEPTH:
        raise DecodeError("nested too deeply")
    pieces = []
    for item in UnknownFieldSet(Empty.FromString(raw)):  # type: ignore[attr-defined]
        if field := descriptor.fields_by_number.get(item.field_number):
            pieces += [_varint(item.field_number << 3 | item.wire_type), _content(field, item, depth)]
    return b"".join(pieces)


def _content(field: Any, item: Any, depth: int) -> bytes:
    if item.wire_type == _VARINT:
        return _varint(item.data)
    if item.wire_type in (_FIXED64, _FIXED32):
        return struct.pack("<Q" if item.wire_type == _FIXED64 else "<I", item.data)
    if item.wire_type != _DELIMITED:
        raise DecodeError("OTLP has no groups")
    content: bytes = item.data
    if field.name in ("spans", "log_records"):
        content = _mend_item(field.message_type, content, depth + 1)
    elif field.message_type:
        content = mend(field.message_type, content, depth + 1)
    elif field.type == field.TYPE_STRING:
        content = content.decode(errors="replace").encode()
    return _varint(len(content)) + content


def _mend_item(descriptor: Any, raw: bytes, depth: int) -> bytes:
    try:
        return mend(descriptor, raw, depth)
    except DecodeError:
        return GetMessageClass(descriptor)(trace_id=UNREADABLE_ID).SerializeToString()  # type: ignore[call-arg]


def _varint(number: int) -> bytes:
    groups = [number >> shift & 0x7F for shift in range(0, max(number.bit_length(), 1), 7)]
    return bytes([*(group | 0x80 for group in groups[:-1]), groups[-1]])
