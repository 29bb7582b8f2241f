"""The ways that the proxy runs."""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, aclosing
from pathlib import Path
from typing import NamedTuple

import aiohttp

from playhead.experiment.file import Experiment
from playhead.experiment.wire import McpServer
from playhead.secrets import Masker
from playhead.session.cases import Case
from playhead.session.errors import UsageError
from playhead.sidecar.proxy.listening import listening
from playhead.sidecar.proxy.replaying import ReplayingProxy
from playhead.sidecar.record.mcp_tap import McpTap
from playhead.sidecar.record.over_http import RecordingProxy
from playhead.sidecar.record.over_stdio import record_stdio
from playhead.sidecar.record.recorder import Recorder
from playhead.sidecar.record.spool import Spool
from playhead.sidecar.stage import Stage

Deliver = Callable[[bytes], None]
Wait = Callable[[str], Awaitable[None]]  # given the proxy's URL, it returns when the proxy should stop
_SPOOL = Path(".playhead/spool")


class Socket(NamedTuple):
    host: str
    port: int
    token: str | None


async def replay(experiment: Experiment, cases: list[Case], standing: bool, socket: Socket, wait: Wait) -> None:
    """With `standing`, the first case is in replay from the start, and every request belongs to it."""
    async with aclosing(Stage(experiment, cases)) as stage, AsyncExitStack() as stack:
        proxy = ReplayingProxy(stage)
        if standing:
            await stack.enter_async_context(proxy.control.replaying(stage, cases[0], [], alone=True))
        await wait(await stack.enter_async_context(listening(proxy.handle, *socket)))


async def record(experiment: Experiment, agent: str, deliver: Deliver, socket: Socket, wait: Wait) -> None:
    if not experiment.wire.addresses("", upstream_only=True):
        raise UsageError("There is nothing to record. Name a real server with --mcp NAME=URL or --http NAME=URL.")
    spool = Spool(_SPOOL, deliver)
    client = aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(sock_connect=15),
    )
    proxy = RecordingProxy(experiment.wire, Recorder(agent, Masker(experiment.mask), spool.add), client)
    async with spool.delivering(), client, listening(proxy.handle, *socket) as url:
        await wait(url)


async def record_server(experiment: Experiment, agent: str, deliver: Deliver, name: str, command: list[str]) -> None:
    server = experiment.wire.mcp.get(name, McpServer())
    if not (command := command or server.command or []):
        raise UsageError(f"Give the real server's command: playhead proxy --record --stdio {name} -- COMMAND...")
    spool = Spool(_SPOOL, deliver)
    async with spool.delivering():
        tap = McpTap(Recorder(agent, Masker(experiment.mask), spool.add), name, server)
        await record_stdio(tap, command, experiment.folder)
