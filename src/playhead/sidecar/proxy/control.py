"""The proxy's side of proto/playhead/v1/proxy.proto."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TypeVar

from aiohttp import WSMsgType, web
from google.protobuf.message import Message
from pydantic import ValidationError

from playhead.experiment.file import Experiment
from playhead.proto.v1 import proxy_pb2 as pb
from playhead.session import jsontext, packing
from playhead.session.cases import Case
from playhead.session.errors import UsageError
from playhead.sidecar.proxy.switchboard import Line, Switchboard
from playhead.sidecar.stage import Stage
from playhead.sidecar.take import Take
from playhead.sidecar.wire import mcp

PREFIX = "/playhead.v1.Proxy/"
# All that a run may set. Addresses and commands come only from the proxy's own file.
RUN_SECTIONS = {"wire", "cohort", "override", "model", "prompt", "live", "tools", "mask"}

M = TypeVar("M", bound=Message)


class Control:
    def __init__(self, standing: Stage, switchboard: Switchboard) -> None:
        self.listed: set[str] = set()  # MCP servers whose tools the service has asked for
        self._standing = standing
        self._switchboard = switchboard
        self._stages: dict[str, tuple[Stage, dict[str, Case]]] = {}

    @property
    def latest_stage(self) -> Stage:
        """What answers an MCP listing that belongs to no replay."""
        return next((stage for stage, _ in reversed(self._stages.values())), self._standing)

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        rpc = {"Stage": self._stage, "Take": self._take}.get(request.path.removeprefix(PREFIX))
        if rpc is None:
            raise web.HTTPNotFound(text="The proxy's rpcs are Stage and Take.")
        socket = web.WebSocketResponse(max_msg_size=0, compress=False, heartbeat=60)
        await socket.prepare(request)
        await rpc(socket)
        return socket

    async def _stage(self, socket: web.WebSocketResponse) -> None:
        async for request in _received(socket, pb.StageRequest):
            try:
                stage, cases = self._build_stage(request)
            except (ValueError, ValidationError, UsageError) as error:
                reason = f"The proxy can't read this run; is it the same version of Playhead? {error}"
                await socket.send_bytes(pb.StageReply(error=reason).SerializeToString())
                return
            name = secrets.token_hex(16)
            self._stages[name] = stage, {case.id: case for case in cases}
            try:
                await socket.send_bytes(pb.StageReply(stage=name).SerializeToString())
                await socket.receive()
            finally:
                del self._stages[name]
                await stage.aclose()

    def _build_stage(self, request: pb.StageRequest) -> tuple[Stage, list[Case]]:
        given = {key: value for key, value in jsontext.parse(request.experiment_json).items() if key in RUN_SECTIONS}
        own = self._standing.experiment
        experiment = Experiment.model_validate(given | {"agent": "recorded", "folder": own.folder})
        experiment = experiment.model_copy(update={"wire": experiment.wire.with_servers_of(own.wire)})
        cases = [
            Case(id=case.id, session=packing.unpack(jsontext.parse(case.session_json)), recorded=case.recorded)
            for case in request.cases
        ]
        history = [packing.unpack(jsontext.parse(text)) for text in request.history_json]
        return Stage(experiment, cases, history), cases

    async def _take(self, socket: web.WebSocketResponse) -> None:
        requests = _received(socket, pb.TakeRequest)
        begin = (await anext(requests, pb.TakeRequest())).begin
        stage, cases = self._stages.get(begin.stage, (self._standing, {}))
        if begin.case_id not in cases:
            await socket.send_bytes(pb.TakeReply(error="The proxy no longer holds this run.").SerializeToString())
            return
        async with self.replaying(stage, cases[begin.case_id], list(begin.fingerprints), begin.alone) as line:
            await socket.send_bytes(_state(line, inputs=line.take.journal.inputs).SerializeToString())
            async for request in requests:
                await socket.send_bytes(_obey(line, request).SerializeToString())
                if request.HasField("finish"):
                    return

    @asynccontextmanager
    async def replaying(self, stage: Stage, case: Case, fingerprints: list[str], alone: bool) -> AsyncIterator[Line]:
        async with self._switchboard.connect(lambda: Take(stage, case, fingerprints), alone) as line:
            for name in self.listed:
                mcp.claim(line.take, name)
            try:
                yield line
            finally:
                line.take.stop("unjudged", "the run hung up")
                stage.takes.discard(line.take)


def _obey(line: Line, request: pb.TakeRequest) -> pb.TakeReply:
    take = line.take
    match request.WhichOneof("command"):
        case "ask":
            take.journal.begin_turn()
        case "answer":
            take.journal.turn.output = take.stage.masker.text(request.answer.output)
        case "stop":
            take.stop("failed" if request.stop.status == "failed" else "unjudged", request.stop.reason)
        case "finish":
            return _state(line, replay_json=jsontext.dump(packing.pack_replay(take.finish())))
    return _state(line)


def _state(line: Line, inputs: list[str] | None = None, replay_json: str = "") -> pb.TakeReply:
    error = line.take.stage.error
    return pb.TakeReply(
        take=line.id,
        inputs=inputs,
        stopped=line.take.stopped.is_set(),
        requests_with_baggage=line.requests_with_baggage,
        requests_without_baggage=line.requests_without_baggage,
        replay_json=replay_json,
        error=str(error or ""),
        wrong_call=isinstance(error, UsageError),
    )


async def _received(socket: web.WebSocketResponse, kind: type[M]) -> AsyncIterator[M]:
    async for frame in socket:
        if frame.type is WSMsgType.BINARY:
            yield kind.FromString(frame.data)
