"""The ConfigMap, NetworkPolicy and Job of one run."""

from pathlib import Path
from typing import NamedTuple

import yaml

from playhead.experiment.file import Experiment
from playhead.experiment.kubernetes import Kubernetes
from playhead.gate.baseline_file import baseline_path
from playhead.gate.inputs import names_a_file
from playhead.kubernetes.pod import SOCKET
from playhead.session.errors import UsageError
from playhead.session.jsontext import Json
from playhead.upstream.endpoints import SETTINGS

_SHARED, _FILES = "/playhead", "/experiment"
_MOST_BYTES = 1_000_000  # of a ConfigMap
_UNPRIVILEGED = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}


class Server(NamedTuple):
    """As the cluster has it."""

    address: str
    port: int
    selector: dict[str, str]
    image: str
    target_port: int | str


def manifests(name: str, experiment: Experiment, cluster: Kubernetes, server: Server, flags: list[str]) -> list[Json]:
    """In this order, so that no pod starts before its policy."""
    labels = {"playhead.dev/run": name}
    metadata = {"name": name, "labels": labels}
    files = _files(experiment)
    mounted = [{"key": f"f{number}", "path": path} for number, path in enumerate(files)]
    to_server = {"to": [{"podSelector": {"matchLabels": server.selector}}], "ports": [{"port": server.target_port}]}
    policy = {"podSelector": {"matchLabels": labels}, "policyTypes": ["Ingress", "Egress"], "egress": [to_server]}
    pod = {
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "hostAliases": [{"ip": server.address, "hostnames": [cluster.service]}],  # the policy shuts out DNS too
        "imagePullSecrets": [{"name": secret} for secret in cluster.image_pull_secrets],
        "securityContext": {"seccompProfile": {"type": "RuntimeDefault"}},
        "volumes": [
            {"name": "shared", "emptyDir": {}},
            {"name": "files", "configMap": {"name": name, "items": mounted}},
        ],
        "initContainers": [_sidecar(name, next(iter(files)), cluster, server, flags)],
        "containers": [_agent(cluster)],
    }
    job = {
        "completionMode": "Indexed",
        "completions": cluster.shards,
        "parallelism": cluster.shards,
        "backoffLimitPerIndex": 2,
        "podFailurePolicy": {
            "rules": [{"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}]}]
        },
        "activeDeadlineSeconds": cluster.deadline,
        "ttlSecondsAfterFinished": 3600,
        "template": {"metadata": {"labels": labels}, "spec": pod},
    }
    data = {entry["key"]: files[entry["path"]] for entry in mounted}
    return [
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data},
        {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": metadata, "spec": policy},
        {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": job},
    ]


def _sidecar(name: str, file: str, cluster: Kubernetes, server: Server, flags: list[str]) -> Json:
    url = f"http://{cluster.service}:{server.port}"
    token = {"valueFrom": {"secretKeyRef": {"name": cluster.secret or cluster.service, "key": "token"}}}
    plain = {"PLAYHEAD_SERVER": url, "TMPDIR": _SHARED}
    plain |= {its.addresses[0]: f"{url}/relay{'/v1' * (provider == 'openai')}" for provider, its in SETTINGS.items()}
    secret = ["PLAYHEAD_TOKEN", *(next(iter(its.keys)) for its in SETTINGS.values())]
    return {
        "name": "playhead",
        "image": cluster.sidecar_image or server.image,
        "restartPolicy": "Always",
        "command": ["playhead", "run", f"{_FILES}/{file}", "--pod", _SHARED, "--name", name, *flags],
        "env": [{"name": key, "value": value} for key, value in plain.items()]
        + [{"name": key} | token for key in secret],
        "startupProbe": {
            "exec": {"command": ["test", "-S", f"{_SHARED}/{SOCKET}"]},
            "periodSeconds": 1,
            "failureThreshold": 120,
        },
        "securityContext": _UNPRIVILEGED | {"readOnlyRootFilesystem": True, "runAsNonRoot": True},
        "volumeMounts": [{"name": "shared", "mountPath": _SHARED}, {"name": "files", "mountPath": _FILES}],
    }


def _agent(cluster: Kubernetes) -> Json:
    return {
        "name": "agent",
        "image": cluster.image,
        "command": [cluster.python, "-I", f"{_SHARED}/hooks/porter.py", f"{_SHARED}/{SOCKET}"],
        "resources": cluster.resources,
        "securityContext": _UNPRIVILEGED,
        "volumeMounts": [{"name": "shared", "mountPath": _SHARED}],
    }


def _files(experiment: Experiment) -> dict[str, str]:
    """The experiment first, and then what the sidecar reads beside it: the baseline, a cohort file, evaluators."""
    settings = experiment.model_dump(mode="json", exclude_unset=True)
    named = [
        text.partition(":")[0] for text in _texts(settings.get("evaluators")) if len(text) < 200 and "\0" not in text
    ]
    paths = [baseline_path(experiment), *(experiment.folder / text for text in named)]
    paths += [experiment.folder / experiment.cohort] if names_a_file(experiment) else []
    files = {Path(experiment.file or "playhead.yaml").name: yaml.safe_dump(settings, sort_keys=False)}
    for path in filter(Path.is_file, paths):
        if not path.resolve().is_relative_to(experiment.folder.resolve()):
            raise UsageError(f"{path} is outside the experiment's folder, so it can't be sent to the pods. Move it.")
        files[str(path.resolve().relative_to(experiment.folder.resolve()))] = path.read_text(encoding="utf-8-sig")
    if sum(len(text.encode()) for text in files.values()) > _MOST_BYTES:
        raise UsageError(f"{', '.join(files)} exceed a ConfigMap's 1 MB. Name a cohort on the server, and not a file.")
    return files


def _texts(value: Json) -> list[str]:
    inner = [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, list) else []
    return [value] if isinstance(value, str) else [text for item in inner for text in _texts(item)]
