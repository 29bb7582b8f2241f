"""Kitaru's server, worker and PostgreSQL, on loopback and with analytics off."""

import contextlib
import json
import os
import subprocess
import time
from pathlib import Path

import psycopg

from benchmarks.measuring import cpu_of, median_seconds, megabytes_of
from tests.support.desk import UV, environment
from tests.support.otlp import http
from tests.support.postgres import postgres_server
from tests.support.processes import free_port, running, wait_until

PACKAGES = ("kitaru[server,cli,worker]==0.27.2", "kitaru-pydantic-ai==0.3.1", "pydantic-ai-slim[openai]==2.51.0")
CHECK = """
from kitaru.task.evaluator import EvaluationResult
def evaluate(session):
    return EvaluationResult(name="refunds", score=1, passed=any(n.tool_name == "issue_refund" for n in session.nodes))
"""


class Kitaru:
    def __init__(self, python, env, pids, database):
        self.python, self.env, self.pids, self.database = python, env, pids, database
        self.idle_megabytes = megabytes_of(pids[0])

    def cli(self, *arguments):
        done = subprocess.run(
            [self.python.with_name("kitaru"), *arguments], env=self.env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def make(self, *arguments):
        return json.loads(self.cli(*arguments).splitlines()[-1])["item"]

    def api(self, method, path, body=None):
        return http.request(method, f"{self.env['KITARU_API_URL']}/api/v1/{path}", json=body).json()

    def first(self, query):
        with psycopg.connect(self.database) as connection:
            return connection.execute(query).fetchone()

    def replay(self, script, questions):
        """CPU seconds for each replay, with both sides scored."""
        agent = self.make(
            "agent", "register", "desk", "--command", f"{self.python} {script}", "--working-dir", os.getcwd()
        )
        subprocess.run([self.python, script, *questions], env=self.env | {"RECORD": agent["agent"]["id"]}, check=True)
        cohort = self.make("cohort", "create", "all", "--agent", "desk", "--all")
        Path("kitaru_check.py").write_text(CHECK)
        self.make("evaluator", "register", "refunds", "--script", "kitaru_check.py", "--entrypoint", "evaluate")
        policy = json.dumps({"default": {"type": "history", "scope": "baseline", "on_miss": "fail"}})
        self.make(
            "experiment", "create", "same", "--agent", "desk", "--evaluator", "refunds@1", "--tool-policy", policy
        )
        versions = {"cohort_version_id": cohort["version"]["id"], "agent_version_id": agent["version"]["id"]}
        before, (experiment,) = cpu_of(*self.pids), self.first("select id from experiment")
        run = self.api("POST", f"experiments/{experiment}/runs", versions | {"baseline_evaluation_mode": "if_missing"})
        while run["status"] not in ("completed", "failed", "canceled"):
            time.sleep(1)
            run = self.api("GET", f"experiment-runs/{run['id']}")
        assert run["progress"]["completed"] == len(questions), run
        return (cpu_of(*self.pids) - before) / len(questions)

    def lookup_seconds(self):
        """The median of the replays' own tool calls."""
        lasted = "extract(epoch from node.ended_at - node.started_at)"
        nodes = "session_node node join session on session.id = node.session_id"
        chosen = "session.origin = 'replay' and node.node_type = 'tool_call'"
        return float(
            self.first(f"select percentile_cont(0.5) within group (order by {lasted}) from {nodes} where {chosen}")[0]
        )

    def import_seconds(self, path):
        """The import task's own time, without the command's start or the wait for a worker."""
        options = ["--importer", "kitaru/phoenix@1", "--agent", "desk@1", "--params", '{"project": "p"}', "--wait"]
        self.make("session", "import", str(path), *options)
        lasted = "extract(epoch from ended_at - started_at)"
        return float(self.first(f"select {lasted} from task where import_id is not null order by id desc")[0])

    def help_seconds(self):
        return median_seconds(lambda: self.cli("--help"))


@contextlib.contextmanager
def kitaru(home, agent_env):
    python, port = Path(environment(*PACKAGES)), free_port()
    with postgres_server() as postgres, (home / "kitaru.log").open("w") as log:
        settings = {
            "SERVER_ANALYTICS_OPT_IN": "false",
            "DISABLE_CLIENT_ANALYTICS": "1",
            "CONFIG_DIR": str(home / "config"),
            "WORKER_BLOB_CACHE_ROOT": str(home / "blobs"),
            "WORKER_PAYLOAD_CACHE_ROOT": str(home / "payloads"),
            "SERVER_HOST": "127.0.0.1",
            "SERVER_PORT": str(port),
            "SERVER_DB_HOST": "127.0.0.1",
            "SERVER_DB_PORT": str(postgres.port),
            "SERVER_JWT_SIGNING_KEY": os.urandom(24).hex(),
            "SERVER_SECRET_ENCRYPTION_KEY": os.urandom(24).hex(),
            "API_URL": f"http://127.0.0.1:{port}",
        }
        env = os.environ | agent_env | {f"KITARU_{name}": value for name, value in settings.items()}
        env |= {"DO_NOT_TRACK": "1", "PATH": f"{python.parent}:{Path(UV).parent}:{env['PATH']}"}
        with psycopg.connect(postgres.new_database(), autocommit=True) as connection:
            connection.execute("CREATE ROLE postgres SUPERUSER LOGIN")
        with running([python, "-m", "kitaru.server.api.main"], port, env, stdout=log, stderr=log) as server:
            wait_until(lambda: http.request("GET", f"{settings['API_URL']}/health").status == 200)
            start = [python.with_name("kitaru"), "worker", "start", "--concurrency", str(os.cpu_count())]
            with running(start, port, env, stdout=log, stderr=log) as worker:
                time.sleep(6)
                postmaster = int(Path(postgres.folder, "data/postmaster.pid").read_text().split()[0])
                database = f"postgresql://postgres@127.0.0.1:{postgres.port}/kitaru"
                yield Kitaru(python, env, [server.pid, worker.pid, postmaster], database)
