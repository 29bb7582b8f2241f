"""One agent run, received live and by way of a real Phoenix and a real MLflow."""

import os
import subprocess
from pathlib import Path

import pytest

from benchmarks.peers import servers
from playhead.otlp.encode import encode
from playhead.store import open_store
from tests.support.desk import agent_command
from tests.support.processes import playhead, wait_until
from tests.support.project import Project

pytestmark = pytest.mark.slow

EXPORTS = {
    "phoenix": """
from phoenix.client import Client
frame = Client().spans.get_spans_dataframe(project_identifier="default")
frame.to_json("export.jsonl", orient="records", lines=True, date_format="iso", date_unit="us")
frame.to_csv("export.csv")
""",
    "mlflow": """
import mlflow
traces = mlflow.search_traces(locations=["0"], return_type="list")
open("export.jsonl", "w").write("\\n".join(trace.to_json() for trace in traces))
""",
}


def outline(db):
    with open_store(db) as store:
        return sorted(
            repr(
                [
                    (turn.input, turn.output, [(c.tool, c.arguments, c.result, c.error) for c in turn.tool_calls])
                    for turn in each.turns
                ]
            )
            for each in store.sessions.each()
        )


@pytest.mark.parametrize("vendor", EXPORTS)
def test_a_detour_through_a_vendor_changes_nothing(vendor, model, tmp_path):
    projects = {}
    with getattr(servers, vendor)(tmp_path) as peer:
        for name in ("pydantic_ai_native", "langgraph_openinference"):
            projects[name] = project = Project(agent_command(name), model)
            project.answers = project.record(grpc=name == "pydantic_ai_native")
            playhead("cohort", "delete", "all", "--yes")
        with open_store() as store:
            spans = [span for each in store.sessions.ids() for span in store.sessions.spans(each)]
        peer.send(encode(spans).SerializeToString())
        wait_until(lambda: peer.stored_spans() == len(spans))
        env = servers.QUIET | {"PHOENIX_COLLECTOR_ENDPOINT": peer.url, "MLFLOW_TRACKING_URI": peer.url}
        playhead(
            "import",
            "--from",
            vendor,
            "--project",
            "default" if vendor == "phoenix" else "0",
            "--db",
            "pulled.db",
            env=env,
        )
        subprocess.run([peer.python, "-c", EXPORTS[vendor]], env=os.environ | env, check=True)
    for path in Path().glob("export.*"):
        playhead("import", path, "--db", f"{path}.db")
        assert outline(f"{path}.db") == outline(None), path
    assert outline("pulled.db") == outline(None)
    for name, project in projects.items():
        project.env["PLAYHEAD_DB"] = "pulled.db"
        with open_store("pulled.db") as store:
            store.cohorts.create(
                name, [s.id for s in store.sessions.each() if [t.output for t in s.turns] in project.answers]
            )
        run = project.run(cohort=name)
        assert all(answers in [case["outputs"] for case in run["cases"]] for answers in project.answers)
        assert project.tools_run() == []
