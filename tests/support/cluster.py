"""A real Kubernetes control plane on loopback. With no container engine, pods' commands run as local processes."""

import base64
import contextlib
import json
import os
import subprocess
import threading
import time
from pathlib import Path

from tests.support.desk import conda_tool
from tests.support.processes import PLAYHEAD, free_port, running, wait_until


class Cluster:
    def __init__(self, config):
        folders = [
            Path(conda_tool(*tool)).parent for tool in [("kubernetes-client", "kubectl"), ("kubernetes-helm", "helm")]
        ]
        path = os.pathsep.join(map(str, [*folders, Path(PLAYHEAD).parent, os.environ["PATH"]]))
        self.env = {"KUBECONFIG": str(config), "PATH": path}

    def call(self, *command, stdin=None, check=True):
        done = subprocess.run(
            list(map(str, command)), env=os.environ | self.env, input=stdin, capture_output=True, text=True
        )
        assert not check or done.returncode == 0, done.stderr
        return done.stdout if check else done

    def get(self, *what):
        return json.loads(self.call("kubectl", "get", *what, "-o", "json"))

    def secret(self, name, key):
        return base64.b64decode(self.get("secret", name)["data"][key]).decode()

    def container(self, pod, container, root, replaced):
        """Its command and environment, with its volumes under `root`."""
        volumes, replaced = (
            {volume["name"]: volume for volume in pod["spec"]["volumes"]} if container.get("volumeMounts") else {},
            dict(replaced),
        )
        moved = {}
        for mount in container.get("volumeMounts", ()):
            volume, folder = volumes[mount["name"]], root / mount["name"]
            folder.mkdir(parents=True, exist_ok=True)
            moved[mount["mountPath"]] = str(folder)
            for item in volume.get("configMap", {}).get("items", ()):
                (folder / item["path"]).write_text(
                    self.get("configmap", volume["configMap"]["name"])["data"][item["key"]]
                )
            if name := volume.get("secret", {}).get("secretName"):
                for key in self.get("secret", name)["data"]:
                    (folder / key).write_text(self.secret(name, key))

        def local(text):
            old = next((old for old in moved | replaced if text.startswith(old)), "")
            return (moved | replaced).get(old, "") + text[len(old) :]

        env = {"PATH": self.env["PATH"]}
        for entry in container.get("env", ()):
            source = entry.get("valueFrom", {})
            if "fieldRef" in source:
                env[entry["name"]] = pod["metadata"]["annotations"]["batch.kubernetes.io/job-completion-index"]
            else:
                env[entry["name"]] = self.secret(**source["secretKeyRef"]) if source else local(entry["value"])
        return list(map(local, container["command"])), env

    @contextlib.contextmanager
    def kubelet(self, run_pod):
        """Give each pod of a Job to `run_pod`, which returns whether it succeeded."""
        seen, done, errors = set(), threading.Event(), []

        def work():
            while not done.wait(0.3):
                for pod in self.get("pods", "-l", "job-name")["items"]:
                    if (name := pod["metadata"]["name"]) not in seen:
                        seen.add(name)
                        try:
                            phase = "Succeeded" if run_pod(pod) else "Failed"
                        except Exception as error:
                            phase, errors[:] = "Failed", [error]
                        patch = json.dumps({"status": {"phase": phase}})
                        self.call("kubectl", "patch", "pod", name, "--subresource=status", "-p", patch)

        thread = threading.Thread(target=work)
        thread.start()
        try:
            yield seen
        finally:
            done.set()
            thread.join()
            assert errors == []


@contextlib.contextmanager
def control_plane(folder):
    etcd, peer, api = free_port(), free_port(), free_port()
    subprocess.run(["openssl", "genrsa", "-out", folder / "key", "2048"], check=True, capture_output=True)
    (folder / "tokens").write_text("test,test,test,system:masters\n")
    place = {"server": f"https://127.0.0.1:{api}", "insecure-skip-tls-verify": True}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": place}],
        "users": [{"name": "test", "user": {"token": "test"}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (folder / "config").write_text(json.dumps(config))
    cluster, quiet = Cluster(folder / "config"), {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    store = f"http://127.0.0.1:{etcd}"
    etcd_options = f"--data-dir={folder}/etcd --listen-client-urls={store} --advertise-client-urls={store}"
    etcd_options += f" --listen-peer-urls=http://127.0.0.1:{peer} --unsafe-no-fsync"
    api_options = f"--etcd-servers={store} --secure-port={api} --bind-address=127.0.0.1 --advertise-address=127.0.0.1"
    api_options += f" --cert-dir={folder} --token-auth-file={folder}/tokens --service-account-issuer=https://test"
    api_options += f" --service-account-key-file={folder}/key --service-account-signing-key-file={folder}/key"
    api_options += " --endpoint-reconciler-type=none --service-cluster-ip-range=10.0.0.0/24"
    manager = [conda_tool("kubernetes-server", "kube-controller-manager"), f"--kubeconfig={folder}/config"]
    with (
        running([conda_tool("etcd", "etcd"), *etcd_options.split()], etcd, **quiet),
        running([conda_tool("kubernetes-server", "kube-apiserver"), *api_options.split()], api, **quiet) as server,
    ):
        wait_until(
            lambda: time.sleep(0.3) or cluster.call("kubectl", "get", "--raw=/readyz", check=False).returncode == 0
        )
        with subprocess.Popen([*manager, "--leader-elect=false", "--secure-port=0"], **quiet) as controllers:
            try:
                yield cluster
            finally:
                controllers.kill()
                server.kill()
