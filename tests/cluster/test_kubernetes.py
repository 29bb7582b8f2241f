"""The chart and `run --kubernetes`, against a real API server and controllers."""

import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml

from tests.support.cluster import control_plane
from tests.support.desk import conda_tool
from tests.support.otlp import http, one_session, post
from tests.support.processes import PLAYHEAD, ROOT, free_port, playhead, running, wait_until
from tests.support.project import OWN_AGENTS, replay_of

pytestmark = pytest.mark.slow

CHART = ROOT / "helm/playhead"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("cluster")) as started:
        started.call("helm", "install", "playhead", CHART)
        yield started


@contextlib.contextmanager
def server_pod(cluster, release, **extra):
    pod = wait_until(lambda: cluster.get("pods", "-l", f"app.kubernetes.io/instance={release}")["items"])[0]
    command, env = cluster.container(
        pod, pod["spec"]["containers"][0], Path(release).absolute(), {"0.0.0.0": "127.0.0.1"}
    )
    port = free_port()
    with running(command, port, env | {"PLAYHEAD_HTTP_PORT": str(port), "PLAYHEAD_GRPC_PORT": "0"} | extra):
        yield f"http://127.0.0.1:{port}", pod


def test_with_no_values_it_serves_and_its_token_survives_an_upgrade(cluster):
    token = cluster.secret("playhead", "token")
    cluster.call("helm", "upgrade", "playhead", CHART, "--set", "persistence.size=10Gi")
    assert (cluster.secret("playhead", "token"), len(token)) == (token, 40)
    with server_pod(cluster, "playhead") as (url, pod):
        (container,) = pod["spec"]["containers"]
        assert pod["spec"]["securityContext"]["runAsNonRoot"] and container["securityContext"]["readOnlyRootFilesystem"]
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            assert http.request("GET", url + container[probe]["httpGet"]["path"]).status == 200
        assert http.request("GET", f"{url}/metrics").status == 200
        assert post(url, one_session()).status == 401
        assert post(url, one_session(), headers={"authorization": f"Bearer {token}"}).status == 200


def test_with_postgresql_it_migrates_first_and_scales(cluster, postgres):
    values = [f"postgresql.url={postgres.new_database()}", "autoscaling.enabled=true", "config.retention_days=30"]
    values += ["ingress.enabled=true", "ingress.host=playhead.example"]

    def migrate(pod):
        command, env = cluster.container(pod, pod["spec"]["containers"][0], Path(), {})
        return subprocess.run(command, env=env).returncode == 0

    with cluster.kubelet(migrate) as seen:
        cluster.call("helm", "install", "big", CHART, "--timeout=60s", "--set", ",".join(values))
    made = cluster.get("hpa,pdb,ingress,pvc", "-l", "app.kubernetes.io/instance=big")["items"]
    assert (len(seen), [each["kind"] for each in made]) == (
        1,
        ["HorizontalPodAutoscaler", "PodDisruptionBudget", "Ingress"],
    )
    with server_pod(cluster, "big") as (url, _):
        assert http.request("GET", f"{url}/readyz").status == 200


def test_wrong_values_are_refused_and_optional_parts_render(cluster):
    for value, message in [("replicaCount=2", "SQLite serves one replica"), ("replicas=2", "replicas")]:
        assert message in cluster.call("helm", "template", CHART, "--set", value, check=False).stderr
    rendered = cluster.call("helm", "template", CHART, "--set", "serviceMonitor.enabled=true,tls.secretName=cert")
    assert "ServiceMonitor" in [each["kind"] for each in yaml.safe_load_all(rendered)] and "HTTPS" in rendered
    cluster.call("kubectl", "create", "--dry-run=server", "-f", ROOT / "deploy/agent-behind-proxy.yaml")


def test_an_experiment_runs_as_a_job_and_a_retried_pod_counts_once(cluster, plain, puppet):
    project = plain([[f"Refund A-{number}"] for number in range(2, 6)])
    exported, policies = playhead("sessions", "export").stdout, []
    Path("checks.py").write_text("def done(session): return 'Done' in session.output")
    with server_pod(cluster, "playhead", **puppet.env) as (url, _):

        def run_pod(pod):
            (sidecar,), (agent,) = pod["spec"]["initContainers"], pod["spec"]["containers"]
            assert sidecar["restartPolicy"] == "Always" and "TOKEN" not in str(agent)
            policies.append(cluster.get("networkpolicy", pod["metadata"]["labels"]["job-name"])["spec"])
            with tempfile.TemporaryDirectory() as root:
                command, env = cluster.container(pod, sidecar, Path(root), {"http://playhead:4318": url})
                with subprocess.Popen(command, env=env) as process:
                    probe, _ = cluster.container(pod, sidecar | sidecar["startupProbe"]["exec"], Path(root), {})
                    wait_until(lambda: subprocess.run(probe).returncode == 0)
                    command, env = cluster.container(pod, agent, Path(root), {})
                    code = subprocess.run(command, env=env | {"TOOL_LOG": str(project.log)}, cwd=OWN_AGENTS).returncode
                    process.terminate()
            return code == 0 and len(policies) > 1  # the first is lost just after it has stored its result

        project.env = cluster.env | {"PLAYHEAD_SERVER": url, "PLAYHEAD_TOKEN": cluster.secret("playhead", "token")}
        project.json("import", "-", stdin=exported)
        project.json("cohort", "create", "all", "--text", "A")
        settings = {
            "agent": {"command": [sys.executable, "plain.py", "{turns}"]},
            "override": {"model": "small"},
            "evaluators": ["checks.py:done"],
            "kubernetes": {"image": "agent", "python": sys.executable, "shards": 2, "deadline": 200},
        }
        with cluster.kubelet(run_pod) as seen:
            run = project.run("--kubernetes", exits=1, **settings)
        assert [each["id"] for each in project.json("runs", "list")] == [run["id"]]
    assert (len(seen), [case["change"] for case in run["cases"]]) == (3, ["regressed", "same", "same", "same"])
    assert [case["attempts"] for case in run["cases"][1:]] == [1, 1, 1]
    assert replay_of(run["cases"][0])["fence"].startswith("NetworkPolicy")
    (egress,) = policies[0]["egress"]
    assert egress["to"][0]["podSelector"]["matchLabels"]["app.kubernetes.io/instance"] == "playhead"
    assert (project.tools_run(), cluster.get("networkpolicy,job")["items"]) == ([], [])


def test_the_github_action_is_valid_and_writes_the_summary(plain):
    Path(".github/workflows").mkdir(parents=True)
    subprocess.run(["git", "init", "-q"], check=True)
    Path("gate").mkdir()
    Path("gate/action.yml").write_text((ROOT / "action.yml").read_text())
    gate = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][1]
    steps = [{"uses": "./gate", "id": "gate", "with": {"shard": "1/1"}}, {"run": gate["run"]}]
    steps.append({"run": "echo ${{ steps.gate.outputs.verdict }}"})
    workflow = {"on": "push", "jobs": {"gate": {"runs-on": "ubuntu-latest", "steps": steps}}}
    Path(".github/workflows/gate.yml").write_text(yaml.safe_dump(workflow))
    subprocess.run([conda_tool("actionlint", "actionlint")], check=True)

    project = plain()
    project.write(override={"model": "small"})
    env = {
        "FILE": "playhead.yaml",
        "SHARD": "",
        "REPORTS": "out",
        "GITHUB_STEP_SUMMARY": "summary",
        "GITHUB_OUTPUT": "output",
    }
    env |= project.env | {"PATH": f"{Path(PLAYHEAD).parent}:{os.environ['PATH']}"}
    assert subprocess.run(["bash", "-eo", "pipefail", "-c", gate["run"]], env=env, capture_output=True).returncode == 1
    assert (Path("output").read_text(), "regressed" in Path("summary").read_text()) == ("verdict=regressed\n", True)
