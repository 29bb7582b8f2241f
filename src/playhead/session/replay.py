"""The outcome of replaying one case once."""

from typing import Literal, TypeAlias

from msgspec import Struct

from playhead.session.jsontext import Json
from playhead.session.messages import ToolRequest
from playhead.session.model import Session

Status: TypeAlias = Literal["completed", "diverged", "failed", "unjudged"]


class Difference(Struct):
    """One differing field, by JSON Pointer. `absent` names the side that lacks it."""

    path: str
    recorded: Json = None
    actual: Json = None
    absent: Literal["recorded", "actual"] | None = None


class Nearest(Struct):
    tool: str
    arguments: Json
    differences: list[Difference] = []
    used: bool = False


class Miss(Struct, kw_only=True):
    """A call that no recording answers. Under `model: recorded`, a model request that differs has tool "(model)"."""

    tool: str
    arguments: Json
    reason: Literal["different", "exhausted", "unrecorded", "unservable"]
    message: str
    nearest: list[Nearest] = []
    handled: str | None = None  # the `on_miss` policy that answered instead of blocking


class BlockedConnection(Struct):
    address: str  # host:port, or a Unix socket's path
    remedy: str


class Replay(Struct, kw_only=True):
    status: Status
    reason: str | None = None  # why it did not complete, with the remedy
    session: Session  # built from the journal
    misses: list[Miss] = []
    unused: list[ToolRequest] = []  # recordings that nothing asked for
    recorded_model_calls: int = 0
    live_model_calls: int = 0
    deterministic: bool = True  # False once a live model, a live tool or an invented result took part
    went_live: str | None = None  # the first difference from the recorded request
    prompt_differences: list[Difference] = []
    unchecked: list[str] = []  # request fields that the recording could not vouch for
    fingerprints: list[str] = []  # one per real model request
    fence: str | None = None
    blocked_connections: list[BlockedConnection] = []
    notes: list[str] = []
    stdout: str = ""
    stderr: str = ""
    seconds: float = 0.0

    @property
    def outputs(self) -> list[str]:
        return [turn.output for turn in self.session.turns]
