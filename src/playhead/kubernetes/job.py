"""Starting the Job with kubectl, waiting for it, and merging its shards."""

import asyncio
import secrets
import subprocess
import time
from collections.abc import Callable

from playhead.experiment.file import Experiment
from playhead.experiment.kubernetes import Kubernetes
from playhead.gate.inputs import load_cohort, names_a_file
from playhead.gate.merging import merge_shards
from playhead.gate.running import Options
from playhead.kubernetes.manifests import Server, manifests
from playhead.session import jsontext
from playhead.session.errors import PlayheadError, UsageError
from playhead.session.runs import Run
from playhead.store import Store


def run_in_cluster(
    experiment: Experiment, store: Store, options: Options, progress: Callable[[int, int], None]
) -> list[Run]:
    cluster = experiment.kubernetes
    if cluster is None:
        raise UsageError("--kubernetes needs the agent's image. Add `kubernetes: {image: NAME}` to the experiment.")
    cohort, name = load_cohort(experiment, store), f"playhead-{secrets.token_hex(5)}"
    # Every pod must see the same version, even if the cohort grows meanwhile.
    pinned = {} if names_a_file(experiment) else {"cohort": f"{cohort.name}@{cohort.version}"}
    flags = ["--variant", options.variant] if options.variant else []
    items = manifests(name, experiment.model_copy(update=pinned), cluster, _server(cluster), flags)
    try:
        _kubectl(
            cluster, "create", "-f", "-", stdin=jsontext.dump({"apiVersion": "v1", "kind": "List", "items": items})
        )
        _wait(cluster, name, progress)
        shards = _take_shards(store, name, cohort.name)
        if not shards:
            said = _kubectl(
                cluster, "logs", "-l", f"playhead.dev/run={name}", "-c", "playhead", "--tail=5", check=False
            )
            raise PlayheadError(f"No pod of the Job {name} finished its shard. {said}")
    finally:
        # The pods go first, so that none outlives its NetworkPolicy.
        _kubectl(cluster, "delete", "job", name, "--cascade=foreground", "--ignore-not-found")
        _kubectl(cluster, "delete", "networkpolicy,configmap", name, "--ignore-not-found")
    for shard in shards:
        shard.header.name, shard.header.file = options.name, str(experiment.file)
    return asyncio.run(merge_shards(shards, store if options.save else None, experiment.file))


def _server(cluster: Kubernetes) -> Server:
    service = jsontext.parse(_kubectl(cluster, "get", "service", cluster.service, "-o", "json"))["spec"]
    selector = ",".join(f"{key}={value}" for key, value in service["selector"].items())
    image = _kubectl(cluster, "get", "pods", "-l", selector, "-o", "jsonpath={.items[0].spec.containers[0].image}")
    port = next((port for port in service["ports"] if port.get("name") == "http"), service["ports"][0])
    return Server(service["clusterIP"], port["port"], service["selector"], image, port["targetPort"])


def _wait(cluster: Kubernetes, name: str, progress: Callable[[int, int], None]) -> None:
    while True:
        status = jsontext.parse(_kubectl(cluster, "get", "job", name, "-o", "json"))["status"]
        progress(status.get("succeeded", 0), cluster.shards)
        if any(
            each["type"] in ("Complete", "Failed") and each["status"] == "True" for each in status.get("conditions", ())
        ):
            return
        time.sleep(1)


def _take_shards(store: Store, name: str, cohort: str) -> list[Run]:
    """The first result of each. A pod that was tried again may have stored another."""
    stored = [header for header in store.runs.list(None, cohort, scratch=True) if header.name == name]
    first = {(header.variant, header.shard): header.id for header in stored}  # the list is newest first
    shards = [store.runs.get(run_id) for run_id in first.values()]
    for header in stored:
        store.runs.delete(header.id)
    return shards


def _kubectl(cluster: Kubernetes, *arguments: str, stdin: str | None = None, check: bool = True) -> str:
    namespace = ["--namespace", cluster.namespace] if cluster.namespace else []
    try:
        done = subprocess.run(["kubectl", *namespace, *arguments], input=stdin, capture_output=True, text=True)
    except FileNotFoundError:
        raise UsageError("--kubernetes needs kubectl on the PATH, set up for your cluster.") from None
    if check and done.returncode:
        raise PlayheadError(f"`kubectl {' '.join(arguments[:3])}` failed: {done.stderr.strip()}")
    return done.stdout
