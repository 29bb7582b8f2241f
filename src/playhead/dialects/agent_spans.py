"""What an agent's own span says that it was asked, and that it answered."""

from playhead.dialects.history import is_unrecorded
from playhead.dialects.messages import read_history, read_item
from playhead.dialects.node import Node
from playhead.dialects.spread import Spread
from playhead.dialects.values import decode, is_cut_json, is_object_repr, placeholder_in, structure
from playhead.protocols.content import as_object
from playhead.session.jsontext import Json, as_text
from playhead.session.messages import Message

_WRAPPERS = ("messages", "inputs", "outputs", "new_message", "kwargs", "args")
_QUESTIONS = ("input", "query", "question", "prompt", "user_prompt", "user_msg", "task", "message", "text", "content")
_ANSWERS = ("output", "final_output", "answer", "response", "result", "raw", "text", "content", "message")
_DEEPEST = 4


def read_question(node: Node, heard: str | None) -> str | None:
    """`heard` is the model's copy, which may have a template around it. It tells the question from other arguments."""
    for copy in node.copies("input"):
        if isinstance(copy, Spread) or not _is_sound(copy):
            continue
        value = structure(copy)
        if isinstance(value, str):
            return value if not is_object_repr(value) else None
        if messages := messages_in(value):
            asked = next((message for message in reversed(messages) if message.role == "user"), None)
            return asked.text if asked and not is_unrecorded(asked) else None
        if heard and as_text(copy) in heard:
            return as_text(copy)
        texts = _texts(value, _QUESTIONS)
        if heard is not None:
            return max((text for text in texts if text in heard), key=len, default=None)
        return texts[0] if texts else None if value in ({}, [], None) else as_text(copy)
    return None


def read_answer(node: Node, said: str | None) -> str | None:
    """`said` is the model's last text. It stands unless the span clearly returned something else."""
    for copy in node.copies("output"):
        if isinstance(copy, Spread) or not _is_sound(copy):
            continue
        value = structure(copy)
        if isinstance(value, str):
            return value if not is_object_repr(value) else None
        if said and decode(said) == value:
            return said
        if messages := messages_in(value):
            packed = [message for message in messages if message.role != "tool"][-1:]  # with a turn's calls and results
            last = packed[0] if packed and said and packed[0].text.endswith(said) else messages[-1]
            if said and last.text.endswith(said):  # some run all of a turn's texts together
                return said
            return last.text if last.role != "user" and not last.calls and not is_unrecorded(last) else None
        if said:
            named = (as_object(value).get(key) for key in ("output", "final_output", "answer"))
            return next((text for text in named if isinstance(text, str) and text), None)
        if isinstance(value, dict) and value.keys() <= {*_ANSWERS, *_WRAPPERS, "files"}:
            return next(iter(_texts(value, _ANSWERS)), None)
        return None if value in ({}, [], None) else as_text(copy)
    return None


def messages_in(value: Json, depth: int = 0) -> list[Message] | None:
    if isinstance(value, list):
        if messages := read_history(value):
            return messages
        inner = value[:1]
    elif isinstance(value, dict):
        if messages := read_item(value) if "message" not in value else None:
            return messages
        inner = [structure(value[key]) for key in (*_WRAPPERS, "input", "output", "message", "update") if key in value]
    else:
        return None
    return next(filter(None, (messages_in(item, depth + 1) for item in inner if depth < _DEEPEST)), None)


def _texts(value: Json, likeliest: tuple[str, ...], depth: int = 0) -> list[str]:
    if isinstance(value, dict):
        keys = [key for key in likeliest if key in value]
        value = [value[key] for key in keys or value if key not in ("metadata", "tags", "config")]
    if isinstance(value, list) and depth < _DEEPEST:
        return [text for item in value for text in _texts(item, likeliest, depth + 1)]
    return [value] if isinstance(value, str) and value else []


def _is_sound(copy: Json) -> bool:
    if not isinstance(copy, str):
        return copy is not None
    return copy != "" and not placeholder_in(copy) and (copy.endswith(("}", "]")) or not is_cut_json(copy))
