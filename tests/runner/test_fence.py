import shutil
import socket
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.processes import playhead, playhead_json
from tests.support.project import replay_of

AGENT = """
import os, socket, sys
target = os.environ["TARGET"]
try:
    if target.startswith("/"):
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(target)
    else:
        connection = socket.create_connection(target.split(":"))
    print("connected")
except OSError:
    print("refused")
"""
FENCES = {"": "network namespace", "audit": "Python audit hook"}


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(0.2)
        yield listener


def was_reached(listener):
    try:
        listener.accept()[0].close()
    except TimeoutError:
        return False
    return True


def write(target, command=(sys.executable, "agent.py"), **settings):
    Path("agent.py").write_text(AGENT)
    Path("cases.jsonl").write_text('{"input": "hello"}')
    agent = {"command": list(command), "env": {"TARGET": target}}
    settings |= {"cohort": "cases.jsonl", "agent": agent, "evaluators": ["no_error"]}
    Path("playhead.yaml").write_text(yaml.safe_dump(settings))


def replay(target, fence, **settings):
    write(target, **settings)
    return replay_of(playhead_json("run", "--no-save", env={"PLAYHEAD_FENCE": fence})["cases"][0])


@pytest.mark.parametrize("fence", FENCES)
def test_a_server_is_reached_only_once_it_is_allowed(server, fence):
    target = f"127.0.0.1:{server.getsockname()[1]}"
    blocked = replay(target, fence)
    assert (blocked["stdout"], blocked["fence"], was_reached(server)) == ("refused\n", FENCES[fence], False)
    (connection,) = blocked["blocked_connections"]
    assert replay(target, fence, **yaml.safe_load(connection["remedy"].split("`")[1]))["stdout"] == "connected\n"
    assert was_reached(server)


@pytest.mark.parametrize("fence", FENCES)
def test_unix_sockets_are_hidden(tmp_path_factory, fence):
    path = str(tmp_path_factory.mktemp("db") / "s")
    with socket.create_server(path, family=socket.AF_UNIX) as listener:
        listener.settimeout(0.2)
        assert (replay(path, fence)["stdout"], was_reached(listener)) == ("refused\n", False)
        assert replay(path, fence, network={"allow": [path]})["stdout"] == "connected\n"


def test_a_program_in_another_language(server):
    port = server.getsockname()[1]
    command = [shutil.which("bash"), "-c", f"echo > /dev/tcp/127.0.0.1/{port} && echo connected || echo refused"]
    assert (replay("", "", command=command)["stdout"], was_reached(server)) == ("refused\n", False)
    assert "network: open" in playhead("run", env={"PLAYHEAD_FENCE": "audit"}, exits=64).stderr
    assert replay("", "audit", command=command, network="open")["stdout"] == "connected\n"


def test_the_audit_hook_follows_python_children_and_stops_others(server):
    Path("parent.py").write_text(
        "import os, subprocess, sys\n"
        "subprocess.run([sys.executable, 'agent.py'], env={'TARGET': os.environ['TARGET']})\n"
        "try: subprocess.run(['true'])\n"
        "except PermissionError as error: print(error)\n"
    )
    said = replay(f"127.0.0.1:{server.getsockname()[1]}", "audit", command=[sys.executable, "parent.py"])["stdout"]
    assert (said, was_reached(server)) == ("refused\nPlayhead's fence blocked true\n", False)
