import asyncio

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from playhead.session.errors import UsageError
from tests.support.evaluators import panel, score, scores
from tests.support.processes import free_port


@pytest.fixture
async def service():
    async def answer(request):
        body = await request.json()
        server.seen.append((body, request.headers.get("Authorization")))
        await asyncio.sleep(body["parameters"].get("sleep", 0))
        wanted = body["parameters"]
        return web.Response(text=wanted["reply"], status=wanted.get("status", 200), headers={"Location": "/"})

    app = web.Application(client_max_size=2**22)
    app.router.add_post("/", answer)
    async with TestServer(app, host="127.0.0.1") as server:
        server.seen = []
        server.spec = lambda **parameters: {"remote": {"url": str(server.make_url("/")), "parameters": parameters}}
        yield server


async def test_it_posts_the_session_and_reads_one_result_or_several(service):
    one = await score(service.spec(reply='{"value": 0.5, "passed": true, "trace": 1}'), reference={"id": "R-1"})
    assert (one.value, one.passed) == (0.5, True)
    body, _ = service.seen[0]
    assert body["output"] == body["session"]["turns"][0]["output"] == "Refunded (R-1)."
    assert body["reference"] == {"id": "R-1"}
    several = await scores([service.spec(reply='{"results": {"a": false, "b": {"value": "warm"}}}')])
    assert {name: item.value for name, item in several.items()} == {"remote.a": False, "remote.b": "warm"}


@pytest.mark.parametrize(
    ("parameters", "error"),
    [
        ({"reply": "true", "status": 500}, "answered 500"),
        ({"reply": "true", "status": 307}, "answered 307"),
        ({"reply": "<html>"}, "is neither"),
        ({"reply": '{"error": "busy"}'}, "is neither"),
        ({"reply": '{"value": NaN}'}, "is neither"),
        ({"reply": '{"value": null, "explanation": "unsure"}'}, "unsure"),
        ({"reply": "1" * 2**21}, "larger than 1 MB"),
    ],
)
async def test_a_bad_reply_is_unjudged(service, parameters, error):
    assert error in (await score(service.spec(**parameters))).error
    assert len(service.seen) == 1


async def test_a_slow_or_absent_service_is_unjudged(service):
    assert "timed out" in (await score(service.spec(reply="true", sleep=60) | {"timeout": 0.05})).error
    assert "no reply" in (await score({"remote": f"http://127.0.0.1:{free_port()}/"})).error


async def test_a_token_comes_from_the_environment_and_stays_out_of_the_version(service, monkeypatch):
    spec = service.spec(reply="true")
    spec["remote"]["headers"] = {"Authorization": "Bearer ${GRADER_TOKEN}"}
    with pytest.raises(UsageError, match="GRADER_TOKEN"):
        panel(spec)
    versions = set()
    for token in ("one", "two"):
        monkeypatch.setenv("GRADER_TOKEN", token)
        versions.add((await score(spec)).version)
    assert [header for _, header in service.seen] == ["Bearer one", "Bearer two"]
    assert len(versions) == 1
