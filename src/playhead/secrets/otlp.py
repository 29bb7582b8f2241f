"""Masking an OTLP message in place, whatever its signal. Only the parts that hold a clue are walked."""

from google.protobuf.message import Message
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

from playhead.secrets.masker import Masker


def mask_message(message: Message, masker: Masker, encoded: bytes | None = None) -> None:
    if not masker.suspects(encoded or message.SerializeToString()):
        return
    if isinstance(message, KeyValue):
        if message.HasField("value"):
            _mask_value(message.value, message.key, masker)
        message.key = masker.text(message.key)
    elif isinstance(message, AnyValue):
        _mask_value(message, "", masker)
    else:
        _mask_fields(message, masker)


def _mask_fields(message: Message, masker: Masker) -> None:
    for field, content in message.ListFields():
        if field.message_type:
            for child in content if field.is_repeated else [content]:
                mask_message(child, masker)
        elif isinstance(content, str):
            setattr(message, field.name, masker.text(content))


def _mask_value(value: AnyValue, name: str, masker: Masker) -> None:
    match value.WhichOneof("value"):
        case "string_value":
            value.string_value = masker.value(value.string_value, name)
        case "int_value":
            if isinstance(masked := masker.value(value.int_value, name), str):
                value.string_value = masked
        case "bytes_value":
            value.bytes_value = masker.value(value.bytes_value.decode("latin-1"), name).encode("latin-1", "replace")
        case "array_value":
            for item in value.array_value.values:
                _mask_value(item, name if item.HasField("string_value") else "", masker)
        case "kvlist_value":
            _mask_fields(value.kvlist_value, masker)
