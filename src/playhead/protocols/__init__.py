"""Providers' payloads, to and from the one message model. Spans and live requests are read by the same code."""

from playhead.protocols.base import Protocol, Reply
from playhead.protocols.content import PART_BREAK, conversation, read_arguments, regroup
from playhead.protocols.params import read_params
from playhead.protocols.shapes import (
    ANTHROPIC,
    CHAT,
    GEMINI,
    RESPONSES,
    read_message,
    read_messages,
    read_reply,
    read_request,
    read_tools,
)

__all__ = [
    "ANTHROPIC",
    "CHAT",
    "GEMINI",
    "PART_BREAK",
    "RESPONSES",
    "Protocol",
    "Reply",
    "conversation",
    "read_arguments",
    "read_message",
    "read_messages",
    "read_params",
    "read_reply",
    "read_request",
    "read_tools",
    "regroup",
]
