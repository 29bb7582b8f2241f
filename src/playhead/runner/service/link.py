"""The run's side of proto/playhead/v1/proxy.proto."""

import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import aiohttp

from playhead.experiment.file import Experiment
from playhead.proto.v1 import proxy_pb2 as pb
from playhead.session import jsontext, packing
from playhead.session.cases import Case
from playhead.session.errors import PlayheadError, UsageError
from playhead.session.model import Session
from playhead.sidecar.proxy.control import PREFIX, RUN_SECTIONS
from playhead.sidecar.proxy.listening import TOKEN_HEADER, TOKEN_VARIABLE


class Link:
    def __init__(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        self._socket = socket

    async def stage(self, experiment: Experiment, cases: Sequence[Case], history: Sequence[Session]) -> str:
        request = pb.StageRequest(
            experiment_json=experiment.model_dump_json(include=RUN_SECTIONS, exclude_unset=True),
            history_json=[jsontext.dump(packing.pack(session)) for session in history],
        )
        for case in cases:
            request.cases.add(
                id=case.id, session_json=jsontext.dump(packing.pack(case.session)), recorded=case.recorded
            )
        reply = pb.StageReply.FromString(await self._exchange(request.SerializeToString()))
        if reply.error:
            raise PlayheadError(reply.error)
        return reply.stage

    async def command(self, request: pb.TakeRequest) -> pb.TakeReply:
        reply = pb.TakeReply.FromString(await self._exchange(request.SerializeToString()))
        if reply.error:
            raise (UsageError if reply.wrong_call else PlayheadError)(reply.error)
        return reply

    async def _exchange(self, message: bytes) -> bytes:
        try:
            await self._socket.send_bytes(message)
            return await self._socket.receive_bytes()
        except (aiohttp.WSMessageTypeError, ConnectionError):
            raise PlayheadError("The proxy hung up. See its output, start it again, and resume the run.") from None


@asynccontextmanager
async def connect(client: aiohttp.ClientSession, proxy: str, rpc: str) -> AsyncIterator[Link]:
    headers = {TOKEN_HEADER: os.environ.get(TOKEN_VARIABLE, "")}
    try:
        socket = await client.ws_connect(proxy.rstrip("/") + PREFIX + rpc, headers=headers, max_msg_size=0)
    except aiohttp.WSServerHandshakeError as error:
        remedy = f"Set {TOKEN_VARIABLE} to its token" if error.status == 401 else "It must run without --record"
        raise UsageError(f"The proxy at {proxy} refused the run with status {error.status}. {remedy}.") from None
    except aiohttp.ClientError:
        raise UsageError(f"No proxy answers at {proxy}. Start `playhead proxy`, or set `agent.proxy`.") from None
    async with socket:
        yield Link(socket)
