"""Sessions as JSON values, with each model request holding only what it adds to the one before.

Every request repeats the history, so a long session written out whole would grow with the square of its length.
"""

import msgspec
from msgspec.structs import replace

from playhead.session.jsontext import Json
from playhead.session.messages import Message, ModelRequest
from playhead.session.model import ModelCall, Session
from playhead.session.replay import Replay

_REPEATED = ("system", "tools")


def pack(session: Session) -> dict[str, Json]:
    packed: dict[str, Json] = msgspec.to_builtins(replace(session, turns=[]))
    previous = ModelCall()
    for turn in session.turns:
        steps = []
        for step in turn.steps:
            if isinstance(step, ModelCall):
                steps.append(_pack_call(step, previous))
                previous = step
            else:
                steps.append(msgspec.to_builtins(step))
        packed["turns"].append(msgspec.to_builtins(replace(turn, steps=[])) | {"steps": steps})
    return packed


def unpack(packed: Json) -> Session:
    """Raise msgspec.ValidationError unless `packed` is a session."""
    session = msgspec.convert(packed, Session)
    written = (step for turn in packed.get("turns", ()) for step in turn.get("steps", ()) if step["kind"] == "model")
    previous = ModelCall()
    for call, fields in zip(session.model_calls, written, strict=True):
        for name, amount in fields.get("from_previous", {}).items():
            if name == "messages":
                call.request.messages = _history(previous)[:amount] + (call.request.messages or [])
            elif name in _REPEATED:
                setattr(call.request, name, getattr(previous.request, name))
        previous = call
    return session


def pack_replay(replay: Replay) -> dict[str, Json]:
    bare: dict[str, Json] = msgspec.to_builtins(replace(replay, session=Session(id="", agent="")))
    return bare | {"session": pack(replay.session)}


def unpack_replay(packed: Json) -> Replay:
    bare = msgspec.convert(packed | {"session": {"id": "", "agent": ""}}, Replay)
    return replace(bare, session=unpack(packed["session"]))


def _history(call: ModelCall) -> list[Message]:
    return [*(call.request.messages or ()), *([call.reply] if call.reply else ())]


def _pack_call(call: ModelCall, previous: ModelCall) -> dict[str, Json]:
    request: ModelRequest = replace(call.request)
    shared: dict[str, int | bool] = {}
    for name in _REPEATED:
        if getattr(request, name) and getattr(request, name) == getattr(previous.request, name):
            setattr(request, name, None)
            shared[name] = True
    if request.messages:
        pairs = list(zip(request.messages, _history(previous), strict=False))
        kept = next((index for index, (ours, theirs) in enumerate(pairs) if ours != theirs), len(pairs))
        request.messages, shared["messages"] = request.messages[kept:], kept
    packed: dict[str, Json] = msgspec.to_builtins(replace(call, request=request))
    return packed | {"from_previous": shared}
