"""A session as lists show it, and the filter that selects among them."""

from typing import Literal

from msgspec import Struct, field

from playhead.session.messages import Usage


class SessionSummary(Struct, kw_only=True):
    id: str
    agent: str
    agents: list[str] = []  # the names that its model calls go by, sub-agents included
    conversation_id: str | None = None
    status: Literal["ok", "error"] = "ok"
    replayable: bool = True
    problems: list[str] = []  # codes
    start_ns: int = 0
    end_ns: int = 0
    turns: int = 0
    model_calls: int = 0
    tool_calls: int = 0
    usage: Usage = field(default_factory=Usage)
    cost: float | None = None
    tools: list[str] = []
    models: list[str] = []
    tags: list[str] = []
    symptoms: list[str] = []  # worded alike wherever they recur: "lookup_order failed: no such order: #"
    input: str = ""  # the start of the first input
    revision: str = ""


class SessionFilter(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    ids: list[str] = []
    trace_ids: list[str] = []
    agent: str | None = None
    since_ns: int | None = None
    until_ns: int | None = None
    tool: str | None = None
    model: str | None = None
    status: Literal["ok", "error"] | None = None
    tag: str | None = None
    text: str | None = None
    symptom: str | None = None
    replayable: bool | None = None
