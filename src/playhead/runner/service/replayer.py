"""Cases against a service: together where its baggage tells them apart, else one at a time."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager

import aiohttp

from playhead.experiment.file import Experiment
from playhead.experiment.service import ServiceAgent
from playhead.proto.v1.proxy_pb2 import TakeReply, TakeRequest
from playhead.runner.service import template
from playhead.runner.service.conversation import Conversation, NoAnswerError
from playhead.runner.service.link import Link, connect
from playhead.session import jsontext, packing
from playhead.session.cases import Case
from playhead.session.errors import PlayheadError, UsageError
from playhead.session.model import Session
from playhead.session.replay import Replay

_ONE_AT_A_TIME = "The service does not pass W3C baggage on to the proxy, so cases were replayed one at a time."


@asynccontextmanager
async def open_service(
    experiment: Experiment, cases: Sequence[Case], history: Sequence[Session], fingerprints: Mapping[str, Sequence[str]]
) -> AsyncIterator["ServiceReplayer"]:
    agent = experiment.agent
    assert isinstance(agent, ServiceAgent)
    template.check(agent)
    if experiment.network != "open":
        raise UsageError(
            "Playhead can't fence a service that it does not start. Make sure that the service at `agent.url` can "
            "reach nothing but the proxy, and then add `network: open` to the experiment."
        )
    async with (
        aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as client,
        connect(client, agent.proxy, "Stage") as link,
    ):
        stage = await link.stage(experiment, cases, history)
        yield ServiceReplayer(agent, experiment.timeout, client, stage, fingerprints)


class ServiceReplayer:
    def __init__(
        self,
        agent: ServiceAgent,
        timeout: float,
        client: aiohttp.ClientSession,
        stage: str,
        fingerprints: Mapping[str, Sequence[str]],
    ) -> None:
        self._agent = agent
        self._timeout = timeout
        self._client = client
        self._stage = stage
        self._fingerprints = fingerprints
        self._propagates: bool | None = None  # unknown until a replay has made a request
        self._alone = asyncio.Lock()
        self._error: PlayheadError | None = None

    async def replay(self, case: Case) -> Replay:
        while True:
            async with self._alone:
                if not self._propagates:
                    return await self._replay_alone(case)
            replay, seen = await self._replay(case, alone=False)
            if not seen.requests_without_baggage:
                return replay
            self._propagates = False  # a request that the proxy refused may have been this replay's

    async def _replay_alone(self, case: Case) -> Replay:
        replay, seen = await self._replay(case, alone=True)
        if seen.requests_without_baggage:
            self._propagates = False
            replay.notes.append(_ONE_AT_A_TIME)
        elif seen.requests_with_baggage and self._propagates is None:
            self._propagates = True
        elif self._propagates is None and case.session.steps and replay.status == "completed":
            self._error = PlayheadError(
                f"The service answered without one request to the proxy, so it may have used the real model and "
                f"tools. No other case was sent. Point its model and tool URLs at {self._agent.proxy}."
            )
            raise self._error
        return replay

    async def _replay(self, case: Case, alone: bool) -> tuple[Replay, TakeReply]:
        if self._error:
            raise self._error
        fingerprints = self._fingerprints.get(case.id, ())
        begin = TakeRequest.Begin(stage=self._stage, case_id=case.id, fingerprints=fingerprints, alone=alone)
        async with connect(self._client, self._agent.proxy, "Take") as link:
            begun = await link.command(TakeRequest(begin=begin))
            if stop := await self._converse(link, begun, case, alone):
                await link.command(TakeRequest(stop=stop))
            seen = await link.command(TakeRequest(finish=TakeRequest.Finish()))
        replay = packing.unpack_replay(jsontext.parse(seen.replay_json))
        replay.fence = "open"
        return replay, seen

    async def _converse(self, link: Link, begun: TakeReply, case: Case, alone: bool) -> TakeRequest.Stop | None:
        deadline = asyncio.get_running_loop().time() + self._timeout
        # A session of its own keeps one case's cookies from another.
        async with aiohttp.ClientSession(
            connector=self._client.connector,
            connector_owner=False,
            cookie_jar=aiohttp.CookieJar(unsafe=True),
            timeout=aiohttp.ClientTimeout(),
        ) as client:
            conversation = Conversation(self._agent, client, begun.take, case.session.attributes)
            for text in begun.inputs:
                await link.command(TakeRequest(ask=TakeRequest.Ask()))
                asking = asyncio.create_task(conversation.ask(text))
                try:
                    await asyncio.wait([asking], timeout=deadline - asyncio.get_running_loop().time())
                    if not asking.done():
                        await self._time_out(link, asking, alone)
                        break
                    answer = TakeRequest.Answer(output=asking.result())
                except KeyError as error:
                    return TakeRequest.Stop(status="unjudged", reason=f"the session has no {error.args[0]}")
                except aiohttp.ClientConnectorError as error:
                    raise UsageError(f"No service answers at `agent.url`: {error}. Start it first.") from None
                except (NoAnswerError, aiohttp.ClientError) as error:
                    return TakeRequest.Stop(status="failed", reason=str(error))
                finally:
                    asking.cancel()
                if (await link.command(TakeRequest(answer=answer))).stopped:
                    break
        return None

    async def _time_out(self, link: Link, asking: asyncio.Task[str], alone: bool) -> None:
        """A service can't be ended, and with no baggage its late calls would pass for the next case's."""
        stop = TakeRequest.Stop(status="failed", reason=f"no answer within {self._timeout:g} s; raise `timeout`")
        seen = await link.command(TakeRequest(stop=stop))
        if alone and not seen.requests_with_baggage:
            await asyncio.wait([asking], timeout=self._timeout)
            if asking.done():
                asking.exception()
            else:
                self._error = PlayheadError("The service is still busy with a case that timed out. Restart it.")
