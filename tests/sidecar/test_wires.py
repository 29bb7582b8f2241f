"""MCP and HTTP tools, through `playhead proxy`."""

import contextlib
import json
import sys
import urllib.error
import urllib.request
from pathlib import Path

import pytest
import yaml
from mcp import Client, StdioServerParameters

from playhead.server import embedded
from playhead.store import open_store
from tests.support.processes import PLAYHEAD, free_port, playhead, playhead_json, running, wait_until
from tests.support.project import OWN_AGENTS, Project, replay_of

APPS = Path(__file__).with_name("apps")
ROUTES = [
    {"request": "GET /orders/{order_id}", "tool": "lookup_order"},
    {"request": "POST /refunds", "tool": "issue_refund"},
]


@contextlib.contextmanager
def proxy(*arguments):
    port = free_port()
    with running([PLAYHEAD, "proxy", "--port", port, *arguments], port):
        yield f"http://127.0.0.1:{port}"


@contextlib.contextmanager
def orders_api():
    port = free_port()
    with running([sys.executable, APPS / "orders_api.py", port], port, {"TOOL_LOG": str(Path("api.log").absolute())}):
        yield f"http://127.0.0.1:{port}/api"


def fetch(url, body=None, **headers):
    request = urllib.request.Request(
        url, body and json.dumps(body).encode(), {"content-type": "application/json"} | headers
    )
    try:
        with urllib.request.urlopen(request) as response:
            return response.status, response.read()
    except urllib.error.HTTPError as error:
        return error.code, error.read()


def exported():
    return [json.loads(line) for line in playhead("sessions", "export").stdout.splitlines()]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize("transport", ["http", "stdio"])
async def test_the_official_mcp_client_gets_recordings_and_a_clear_block(plain, transport, mode):
    (session,) = plain([["Refund A-1"]]).sessions()
    recorded = session["turns"][0]["steps"][1]["result"]
    with contextlib.ExitStack() as stack:
        server = StdioServerParameters(command=PLAYHEAD, args=["proxy", "--session", session["id"], "--stdio", "shop"])
        if transport == "http":
            server = stack.enter_context(proxy("--session", session["id"])) + "/mcp/shop"
        async with Client(server, mode=mode) as client:
            assert client.protocol_version.startswith("2025" if mode == "legacy" else "2026")
            assert [tool.name for tool in (await client.list_tools()).tools] == ["lookup_order", "issue_refund"]
            served = await client.call_tool("lookup_order", {"order_id": "A-1"}, meta={"traceparent": "00-ab-cd-01"})
            assert (served.is_error, json.loads(served.content[0].text)) == (False, recorded)
            blocked = await client.call_tool("issue_refund", {"order_id": "A-1", "amount": 500})
            assert blocked.is_error and "Playhead blocked" in blocked.content[0].text


@pytest.mark.parametrize("transport", ["http", "stdio"])
async def test_an_mcp_server_is_recorded_and_then_stood_in_for(transport):
    real = [sys.executable, str(APPS / "mcp_server.py")]
    with contextlib.ExitStack() as stack:
        server = StdioServerParameters(command=PLAYHEAD, args=["proxy", "--record", "--stdio", "dice", "--", *real])
        if transport == "http":
            stack.enter_context(running([*real, port := free_port()], port))
            server = stack.enter_context(proxy("--record", "--mcp", f"dice=http://127.0.0.1:{port}/mcp")) + "/mcp/dice"
        async with Client(server) as client:
            tools = (await client.list_tools()).tools
            rolls = [(await client.call_tool("roll", {"sides": 10**9})).structured_content for _ in range(2)]
    (session,) = exported()
    with proxy("--session", session["id"]) as url:
        async with Client(f"{url}/mcp/dice") as client:
            assert (await client.list_tools()).tools == tools
            assert [(await client.call_tool("roll", {"sides": 10**9})).structured_content for _ in range(2)] == rolls


AGENT = """
import json, os, sys, urllib.request
from opentelemetry import propagate
import shop
tracer = shop.trace_over_http().get_tracer("agent")
with tracer.start_as_current_span("agent", attributes={"gen_ai.operation.name": "invoke_agent"}) as span:
    propagate.inject(headers := {"authorization": "Bearer canary-token"})
    request = urllib.request.Request(f"{os.environ['ORDERS_URL']}/orders/{sys.argv[1]}", headers=headers)
    print(answer := f"Stock: {json.load(urllib.request.urlopen(request))['stock']}")
    span.set_attributes({"input.value": sys.argv[1], "output.value": answer})
"""


def test_an_http_tool_is_recorded_and_replayed_with_its_server_stopped(puppet):
    Path("agent.py").write_text(AGENT)
    project = Project([sys.executable, "agent.py"], puppet, PYTHONPATH=str(OWN_AGENTS))
    project.write(wire={"http": {"orders": {"env": "ORDERS_URL", "routes": ROUTES}}})
    with orders_api() as api, proxy("--record", "-f", "playhead.yaml", "--http", f"orders={api}") as url:
        project.env["ORDERS_URL"] = f"{url}/http/orders"
        answers = project.record([["A-1"]])
    playhead("cohort", "add", "all")
    (case,) = project.run(wire={"http": {"orders": {"env": "ORDERS_URL", "routes": ROUTES}}})["cases"]
    assert [case["outputs"]] == answers
    assert replay_of(case)["session"]["turns"][0]["steps"][0]["route"] == "wire"


def test_results_from_spans_answer_a_route_and_outside_a_replay_all_is_blocked(plain):
    project = plain([["Refund A-1"]])
    (session,) = project.sessions()
    project.write(wire={"http": {"orders": {"routes": ROUTES}}})
    with proxy("-f", "playhead.yaml", "--session", session["id"]) as url:
        status, body = fetch(f"{url}/http/orders/orders/A-1")
        assert (status, json.loads(body)) == (200, session["turns"][0]["steps"][1]["result"])
        call = {"tool": "issue_refund", "arguments_json": '{"amount": 5, "order_id": "A-1"}'}
        assert json.loads(fetch(f"{url}/playhead.v1.Sidecar/CallTool", call)[1])["action"] == "ACTION_SERVE"
    with proxy("-f", "playhead.yaml") as url:
        assert fetch(f"{url}/http/orders/orders/A-1")[0] == fetch(f"{url}/v1/chat/completions", {"a": 1})[0] == 403


def test_recordings_hold_no_credentials_and_streams_flow():
    Path("wire.yaml").write_text("mask: [canary-custom]")
    with orders_api() as api, proxy("--record", "-f", "wire.yaml", "--http", f"orders={api}") as url:
        fetch(f"{url}/http/orders/orders/A-1?key=canary-query", authorization="Bearer canary-token")
        assert b"canary-in-gzip" in fetch(f"{url}/http/orders/login", {"user": "ann"})[1]
        with urllib.request.urlopen(f"{url}/http/orders/stream") as stream:
            assert stream.readline() == b"data: first\n"
            fetch(f"{api}/release")
            assert b"last" in stream.read()
    assert "canary-token" in Path("api.log").read_text()
    (session,) = exported()
    assert len(session["turns"][0]["steps"]) == 3
    assert "canary" not in json.dumps([session, playhead_json("sessions", "show", session["id"], "--spans")])


def test_recording_goes_on_while_the_server_is_down():
    port = free_port()
    with (
        orders_api() as api,
        proxy("--record", "--http", f"orders={api}", "--server", f"http://127.0.0.1:{port}") as url,
    ):
        assert fetch(f"{url}/http/orders/orders/A-1")[0] == 200
        with embedded("later.db", http_port=port) as server:
            wait_until(server.store.sessions.count)
    with open_store("later.db") as store:
        assert store.sessions.list()[0].tool_calls == 1


def write_accounts(inputs):
    """Every session makes the same two calls, and got results of its own."""
    sessions = []
    for number, text in enumerate(inputs):
        call = {"kind": "tool", "tool": "balance", "arguments": {"account": "main"}, "requested": False}
        turn = {
            "input": text,
            "output": f"{number} then {-number}",
            "steps": [call | {"result": n} for n in (number, -number)],
        }
        sessions.append({"id": f"s{number}", "agent": "bank", "attributes": {"tenant": f"t{number}"}, "turns": [turn]})
    playhead("import", "-", stdin="\n".join(map(json.dumps, sessions)))
    playhead("cohort", "create", "all")


@pytest.mark.parametrize(("propagation", "path", "at_once"), [("all", "chat", 20), ("none", "stream", 1)])
def test_a_service_replays_together_with_baggage_and_alone_without(propagation, path, at_once):
    write_accounts(["hello"] + ["meet 20" if at_once > 1 else "hello"] * 20)
    port = free_port()
    with proxy() as url, running([sys.executable, APPS / "service.py", port, url, propagation], port):
        agent = {"url": f"http://127.0.0.1:{port}/{path}", "proxy": url, "headers": {"X-Tenant": "{attributes.tenant}"}}
        agent["answer"] = "/reply/text" if path == "chat" else "/delta"
        wire = {"http": {"bank": {"routes": [{"request": "GET /balance/{account}", "tool": "balance"}]}}}
        settings = {"cohort": "all", "agent": agent, "wire": wire, "network": "open", "concurrency": 21, "timeout": 20}
        Path("playhead.yaml").write_text(yaml.safe_dump(settings))
        cases = playhead_json("run")["cases"]
        seen = json.loads(fetch(f"http://127.0.0.1:{port}/seen")[1])
    assert {case["id"]: case["outputs"] for case in cases} == {f"s{n}": [f"{n} then {-n}"] for n in range(21)}
    assert (seen["most"], len({request["tenant"] for request in seen["requests"]})) == (at_once, 21)
