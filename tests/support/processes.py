"""Running the installed command and other real processes on loopback."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
PLAYHEAD = str(Path(sys.executable).with_name("playhead"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.02)
    return value


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def running(command, port, env=None, **options):
    """A server process, from when it listens on `port` until the block ends."""
    process = subprocess.Popen([str(part) for part in command], env=os.environ | (env or {}), **options)
    try:
        wait_until(lambda: process.poll() is not None or listening(port))
        assert process.poll() is None, f"{command} exited with {process.returncode}"
        yield process
    finally:
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def playhead(*arguments, cwd=None, env=None, exits=0, stdin=None):
    """Run the command as a user would. `exits=None` accepts any exit code."""
    done = subprocess.run(
        [PLAYHEAD, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        input=stdin,
        capture_output=True,
        text=True,
    )
    assert exits is None or done.returncode == exits, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def playhead_json(*arguments, **options):
    return json.loads(playhead(*arguments, "--json", **options).stdout)
