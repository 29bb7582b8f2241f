"""Single requests to the sidecar, with no agent process."""

import asyncio
import contextlib
import json
import socket

import aiohttp
import pytest
from aiohttp import web

from playhead.experiment.file import parse_experiment
from playhead.session.cases import Case
from playhead.session.messages import Message, ModelRequest, ToolDefinition
from playhead.session.model import ModelCall, Session, Turn
from playhead.sidecar.listener import listening
from playhead.sidecar.stage import Stage
from playhead.sidecar.take import Take
from playhead.sidecar.telemetry import Telemetry
from tests.support.puppet import calls, says

HELLO = [{"role": "user", "content": "Hello"}]
TOOLS = [{"type": "function", "function": {"name": "pay"}}]


@contextlib.asynccontextmanager
async def sidecar(*steps, **settings):
    async def nothing_else(request):
        return None

    experiment = parse_experiment({"cohort": "any", "agent": "recorded"} | settings)
    case = Case(id="a", session=Session(id="a", agent="a", turns=[Turn(input="Hello", output="Hi", steps=list(steps))]))
    own = socket.create_server(("127.0.0.1", 0))
    async with contextlib.aclosing(Stage(experiment, [case])) as stage:
        take, url = Take(stage, case), f"http://127.0.0.1:{own.getsockname()[1]}"
        async with listening(take, Telemetry(), nothing_else, [own], []), aiohttp.ClientSession(url) as client:
            yield take, client


@pytest.fixture
def live(puppet, monkeypatch):
    for name, value in puppet.env.items():
        monkeypatch.setenv(name, value)
    return puppet


async def test_one_message_under_three_settings_gets_three_answers():
    kinds = {
        "chat": ("large", "Chat.", [ToolDefinition("pay")]),
        "title": ("small", "Chat.", []),
        "hint": ("small", "Hint.", []),
    }
    recorded = [
        ModelCall(request=ModelRequest(model, system, [Message("user", "Hello")], tools), reply=says(name))
        for name, (model, system, tools) in kinds.items()
    ]
    async with sidecar(*recorded, model="recorded") as (_, client):
        for name, (model, system, tools) in reversed(kinds.items()):
            body = {
                "model": model,
                "messages": [{"role": "system", "content": system}, *HELLO],
                "tools": tools and TOOLS,
            }
            answer = await (await client.post("/v1/chat/completions", json=body)).json()
            assert answer["choices"][0]["message"]["content"] == name


@contextlib.asynccontextmanager
async def streaming(monkeypatch, *frames):
    """A provider that sends each frame, waits at each event among them, and never closes."""

    async def handle(request):
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        for frame in (*frames, asyncio.Event()):
            await (frame.wait() if isinstance(frame, asyncio.Event) else response.write(f"data: {frame}\n\n".encode()))

    runner = web.ServerRunner(web.Server(handle, handler_cancellation=True))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{runner.addresses[0][1]}")
    yield
    await runner.cleanup()


def chunk(finish=None, **delta):
    return json.dumps({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})


STREAMED = {"model": "m", "messages": HELLO, "stream": True}


async def test_text_arrives_before_the_last_frame_is_sent(monkeypatch):
    read = asyncio.Event()
    async with (
        streaming(monkeypatch, chunk(content="one"), read, chunk("stop", content="two"), "[DONE]"),
        sidecar() as (take, client),
    ):
        response = await client.post("/v1/chat/completions", json=STREAMED)
        assert b"one" in await response.content.readline()
        read.set()
        assert (await response.read()).endswith(b"[DONE]\n\n")
        assert take.finish().outputs == ["onetwo"]


async def test_a_call_split_across_frames_is_held_back_whole(monkeypatch):
    halves = [{"id": "c", "function": {"name": "pay", "arguments": '{"amo'}}, {"function": {"arguments": 'unt": 5}'}}]
    frames = [chunk(tool_calls=[{"index": 0} | half]) for half in halves]
    async with streaming(monkeypatch, *frames, chunk("tool_calls"), "[DONE]"), sidecar() as (take, client):
        response = await client.post("/v1/chat/completions", json=STREAMED | {"tools": TOOLS})
        assert (response.status, take.finish().misses[0].arguments) == (400, {"amount": 5})


async def test_an_error_in_mid_stream_is_passed_on_and_unjudged(monkeypatch):
    async with (
        streaming(monkeypatch, chunk(content="one"), '{"error": {"message": "overloaded"}}'),
        sidecar() as (take, client),
    ):
        assert b"overloaded" in await (await client.post("/v1/chat/completions", json=STREAMED)).read()
        assert take.finish().status == "unjudged"


async def test_embeddings_pass_and_what_the_provider_would_run_does_not(live):
    async with sidecar() as (take, client):
        assert "0.5" in await (await client.post("/v1/embeddings", json={"input": "a"})).text()
        refused = await client.post(
            "/v1/responses", json={"model": "m", "input": "Hello", "tools": [{"type": "web_search"}]}
        )
        assert (refused.status, live.requests()) == (400, 1)
        assert "web_search: {policy: passthrough}" in take.finish().reason


async def test_a_claimed_call_that_never_comes_back_aborts_the_run(live):
    live.script = lambda request: calls(("pay", {}))
    async with sidecar() as (take, client):
        await client.post("/playhead.v1.Sidecar/Claim", json={"hooked": ["pay"]})
        body = {"model": "m", "messages": HELLO, "tools": TOOLS}
        reply = (await (await client.post("/v1/chat/completions", json=body)).json())["choices"][0]["message"]
        result = {"role": "tool", "tool_call_id": reply["tool_calls"][0]["id"], "content": "paid"}
        assert (
            await client.post("/v1/chat/completions", json=body | {"messages": [*HELLO, reply, result]})
        ).status == 400
        assert "the real tool may have run" in str(take.stage.error)
