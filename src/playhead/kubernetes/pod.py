"""The sidecar container: it runs one shard, and starts the agent's processes in the other container."""

import asyncio
import os
import shutil
import signal
import socket
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from playhead import hooks
from playhead.experiment.file import Experiment
from playhead.gate.running import Options, run_experiment
from playhead.runner.host import PodHost, pod_host
from playhead.session.errors import PlayheadError
from playhead.store import Store

SOCKET = "sidecar.sock"


def serve_pod(experiment: Experiment, options: Options, shared: Path, open_store: Callable[[], Store]) -> int:
    """Never return: Kubernetes would restart a native sidecar, so this waits to be stopped."""
    assert experiment.kubernetes
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    shard = int(os.environ["JOB_COMPLETION_INDEX"]) + 1, experiment.kubernetes.shards
    shutil.copytree(Path(hooks.__file__).parent, shared / "hooks", dirs_exist_ok=True)
    (shared / SOCKET).unlink(missing_ok=True)
    with socket.create_server(str(shared / "starting"), family=socket.AF_UNIX) as listener:
        (shared / "starting").chmod(0o777)  # the agent's image may have any user
        (shared / "starting").rename(shared / SOCKET)
        porter = listener.accept()[0]
    with porter:
        pod_host.set(host := PodHost(porter, shared / "hooks"))
        try:
            with open_store() as store:
                runs = asyncio.run(run_experiment(experiment, store, replace(options, shard=shard, save=False)))
                for run in runs:
                    store.runs.save(run.header, run.cases, scratch=True)
            host.dismiss()
        except PlayheadError as error:
            print(f"Error: {error}", file=sys.stderr, flush=True)
    while True:
        signal.pause()
