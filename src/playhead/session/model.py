"""A session: what an agent was asked, what it did and what it answered. Recordings and replays share it."""

from typing import Literal, TypeAlias

from msgspec import Struct, field

from playhead.session.jsontext import Json, as_text
from playhead.session.messages import Message, ModelRequest, Usage

Route: TypeAlias = Literal["hook", "wire", "boundary", "agent"]
Source: TypeAlias = Literal["recording", "cohort", "history", "static", "llm", "live", "error_result", "blocked"]


class ModelCall(Struct, tag="model", tag_field="kind", kw_only=True):
    request: ModelRequest = field(default_factory=ModelRequest)
    reply: Message | None = None  # None where it failed or was not recorded
    provider: str | None = None
    served_model: str | None = None
    response_id: str | None = None
    finish_reason: str | None = None
    usage: Usage = field(default_factory=Usage)
    cost: float | None = None  # US dollars
    error: str | None = None
    unservable: str | None = None  # why the reply must not be served: cut, scrubbed, attributes dropped
    agent: str | None = None  # the agent or sub-agent that made the call
    start_ns: int = 0
    end_ns: int = 0
    trace_id: str | None = None
    span_id: str | None = None
    source: Literal["recording", "live"] | None = None  # in a replay


class ToolCall(Struct, tag="tool", tag_field="kind", kw_only=True):
    tool: str
    arguments: Json = field(default_factory=dict)
    result: Json = None  # what the tool returned, decoded
    text: str | None = None  # the result or failure exactly as the model read it, where the spans show that
    error: str | None = None
    error_type: str | None = None
    unservable: str | None = None  # why the result must not be served: missing, cut, scrubbed
    call_id: str | None = None
    requested: bool = True  # False where no structured model call asked for it
    delegates: bool = False  # model calls or tools ran inside it, as in a sub-agent
    hook: str | None = None  # the one that would intercept it, where its span shows that
    server: str | None = None  # the MCP server or HTTP API, where known
    wire: Json = None  # the MCP or HTTP reply as the proxy recorded it
    agent: str | None = None
    start_ns: int = 0
    end_ns: int = 0
    trace_id: str | None = None
    span_id: str | None = None
    route: Route | None = None  # in a replay: where the call was intercepted
    source: Source | None = None  # in a replay: where its result came from
    flags: list[str] = []

    def as_message(self) -> Message:
        """The result as a model reads it."""
        text = self.text
        if text is None:
            text = as_text(self.result) if self.error is None else f"Error: {self.error}"
        return Message("tool", text, call_id=self.call_id, is_error=self.error is not None)


Step: TypeAlias = ModelCall | ToolCall


class Turn(Struct, kw_only=True):
    input: str = ""
    output: str = ""
    steps: list[Step] = []
    error: str | None = None

    @property
    def tool_calls(self) -> list[ToolCall]:
        return [step for step in self.steps if isinstance(step, ToolCall)]

    @property
    def model_calls(self) -> list[ModelCall]:
        return [step for step in self.steps if isinstance(step, ModelCall)]


class Problem(Struct):
    code: str
    message: str
    remedy: str = ""
    blocking: bool = True  # whether it stops the session from being replayed


class Session(Struct, kw_only=True):
    id: str
    agent: str
    conversation_id: str | None = None
    status: Literal["ok", "error"] = "ok"
    replayable: bool = True
    problems: list[Problem] = []
    usage: Usage = field(default_factory=Usage)
    cost: float | None = None
    start_ns: int = 0
    end_ns: int = 0
    tags: list[str] = []
    attributes: dict[str, Json] = {}  # the application's own, such as the user or tenant
    trace_ids: list[str] = []
    revision: str = ""  # a digest of the set of spans
    turns: list[Turn] = []

    @property
    def input(self) -> str:
        return self.turns[0].input if self.turns else ""

    @property
    def output(self) -> str:
        """The last answer."""
        return next((turn.output for turn in reversed(self.turns) if turn.output), "")

    @property
    def steps(self) -> list[Step]:
        return [step for turn in self.turns for step in turn.steps]

    @property
    def tool_calls(self) -> list[ToolCall]:
        return [call for turn in self.turns for call in turn.tool_calls]

    @property
    def model_calls(self) -> list[ModelCall]:
        return [call for turn in self.turns for call in turn.model_calls]

    @property
    def seconds(self) -> float:
        return (self.end_ns - self.start_ns) / 1e9

    def add_up(self) -> None:
        """Set the usage and the cost from the model calls."""
        calls = self.model_calls
        costs = [call.cost for call in calls if call.cost is not None]
        self.usage = sum((call.usage for call in calls), Usage())
        self.cost = sum(costs) if costs else None
