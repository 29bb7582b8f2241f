"""From a production failure to a regression case, and from labels to a calibrated evaluator."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from playhead.otlp.requests import inflate
from playhead.server import embedded
from playhead.session.reviews import Investigation, Question
from playhead.session.summary import SessionFilter
from playhead.store import open_store
from tests.support.otlp import one_session, post
from tests.support.processes import playhead, playhead_json, wait_until
from tests.support.traces import FOLDER


@contextlib.contextmanager
def receiver():
    """It keeps each body by its path, and turns the first webhook call down."""
    received = {"/hook": [], "/v1/logs": [], "/v1/traces": []}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            received[self.path].append(inflate(body, self.headers.get("content-encoding", "")))
            self.send_response(500 if self.path == "/hook" and len(received["/hook"]) == 1 else 200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", received
        server.shutdown()


def test_a_rule_scores_each_session_once_across_replicas_and_acts_on_failures(db):
    Path("checks.py").write_text(
        "def found(session):\n    open('scored', 'a').write(session.id + '\\n')\n"
        "    return session.tool_calls[0].result == 'ok'"
    )
    with open_store(db) as store:
        store.reviews.create(Investigation(name="triage", rubric=[Question(name="why", kind="text")]), [])
    with receiver() as (url, received):
        actions = {"tag": "bad", "cohort": "failures", "review": "triage", "webhook": f"{url}/hook"}
        rule = {"name": "watch", "quiet_seconds": 0, "evaluators": ["checks.py:found"], **actions}
        settings = {"online": [rule], "forward": [{"endpoint": url}]}
        with embedded(db, **settings) as one, embedded(db, **settings) as two:
            for trace in range(1, 7):
                post((one, two)[trace % 2].url, one_session(trace, result="gone" if trace == 3 else "ok"))
            wait_until(lambda: len(received["/hook"]) == 2 and not one.store.scores.unforwarded(1))
            wait_until(lambda: not any(one.store.outbox.backlog().values()))
            failed = [f"{3:032x}"]
            assert one.store.sessions.ids(SessionFilter(tag="bad")) == one.store.cohorts.case_ids("failures") == failed
            assert [item.session_id for item in two.store.reviews.items("triage")] == failed
    assert sorted(Path("scored").read_text().split()) == [f"{trace:032x}" for trace in range(1, 7)]
    assert json.loads(received["/hook"][1])["session"] == failed[0]
    groups = [
        group for body in received["/v1/logs"] for group in ExportLogsServiceRequest.FromString(body).resource_logs
    ]
    assert [group.scope_logs[0].log_records[0].event_name for group in groups] == ["gen_ai.evaluation.result"] * 6


def test_labels_calibrate_an_evaluator_and_become_references():
    playhead("import", FOLDER / "pydantic_ai_native")
    Path("review.yaml").write_text("name: paid\nrubric: [{name: paid, kind: categorical, choices: [yes, no]}]")
    playhead("review", "create", "review.yaml")
    ids = [each["id"] for each in playhead_json("sessions", "list")]
    for session, answer in zip(ids, ["yes", "yes", "no", "yes"], strict=True):
        playhead("review", "label", "paid", session, f"paid={answer}", "--reviewer", "script", "--by", "model")
    Path("checks.py").write_text(
        'def refunded(session): return "R-" in session.output\n'
        'def agrees(session, reference): return refunded(session) == (reference["paid"] == "yes")'
    )
    assert "no labels from people" in playhead("calibrate", "paid", "checks.py:refunded", exits=64).stderr
    (found,) = playhead_json("calibrate", "paid", "checks.py:refunded", "--with-models")
    assert found["confusion"] == {"fail": {"fail": 1, "pass": 0}, "pass": {"fail": 1, "pass": 2}}
    assert (found["kappa"], [row["session"] for row in found["disagreements"]]) == (0.5, [ids[1]])
    playhead("review", "freeze", "paid", "labelled", "--with-models")
    assert "3/4 pass" in playhead("evaluate", "checks.py:agrees", "--cohort", "labelled").stdout
