"""Phoenix and MLflow, each in an environment of its own, on loopback and with telemetry off.

Import this from the repository's root. The benchmarks and the importers' round-trip test share it.
"""

import contextlib
import os
import signal
import sqlite3
import subprocess
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from tests.support.desk import environment
from tests.support.processes import free_port, wait_until

PHOENIX = ("arize-phoenix==20.26.1", "opentelemetry-sdk==1.45.2")
MLFLOW = ("mlflow==3.19.0",)
QUIET = {
    "PHOENIX_TELEMETRY_ENABLED": "false",
    "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
}
# Phoenix binds gRPC on every interface, and has no setting for the address.
PHOENIX_ON_LOOPBACK = """
from grpc.aio._server import Server
bind = Server.add_insecure_port
Server.add_insecure_port = lambda server, address: bind(server, address.replace("[::]", "127.0.0.1"))
from phoenix.server.main import main
main()
"""


@dataclass
class Peer:
    url: str
    python: Path
    database: Path
    process: subprocess.Popen

    def send(self, request: bytes) -> None:
        """Post one OTLP request, to the default project or experiment."""
        headers = {"content-type": "application/x-protobuf", "x-mlflow-experiment-id": "0"}
        urllib.request.urlopen(urllib.request.Request(f"{self.url}/v1/traces", request, headers)).close()

    def stored_spans(self) -> int:
        with contextlib.closing(sqlite3.connect(self.database, timeout=60)) as database:
            return database.execute("select count(*) from spans").fetchone()[0]


def phoenix(home: Path):
    python, port = Path(environment(*PHOENIX)), free_port()
    settings = {
        "PHOENIX_HOST": "127.0.0.1",
        "PHOENIX_PORT": str(port),
        "PHOENIX_GRPC_PORT": str(free_port()),
        "PHOENIX_WORKING_DIR": str(home),
    }
    return _serving([python, "-c", PHOENIX_ON_LOOPBACK, "serve"], settings, port, "/healthz", home / "phoenix.db")


def mlflow(home: Path):
    python, port, database = Path(environment(*MLFLOW)), free_port(), home / "mlflow.db"
    options = ["--host=127.0.0.1", f"--port={port}", "--workers=1", f"--backend-store-uri=sqlite:///{database}"]
    return _serving([python, "-m", "mlflow", "server", *options], {}, port, "/health", database)


@contextlib.contextmanager
def _serving(command, settings, port, health, database):
    url, log = f"http://127.0.0.1:{port}", database.with_suffix(".log")
    with log.open("w") as output:
        process = subprocess.Popen(
            command,
            env=os.environ | QUIET | settings,
            cwd=database.parent,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        wait_until(lambda: process.poll() is not None or _answers(url + health), seconds=400)
        if process.poll() is not None:
            raise RuntimeError(f"The peer exited with {process.returncode}:\n{log.read_text()}")
        yield Peer(url, command[0], database, process)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _answers(url):
    try:
        urllib.request.urlopen(url, timeout=5).close()
    except OSError:
        return False
    return True
