"""The agent container's command in a Kubernetes Job. It starts launchers for the sidecar, until it is dismissed."""

import json
import os
import socket
import subprocess
import sys


def main() -> int:
    with socket.socket(socket.AF_UNIX) as sidecar:
        sidecar.connect(sys.argv[1])
        sidecar.sendall(json.dumps({"environment": dict(os.environ), "python": sys.executable}).encode() + b"\n")
        while True:
            length, descriptors, _, _ = socket.recv_fds(sidecar, 4, 2)
            if not descriptors:
                return 0 if length else 1  # with no dismissal the sidecar died, and the pod is tried again
            order = json.loads(sidecar.recv(int.from_bytes(length, "big"), socket.MSG_WAITALL))
            stdin, output = descriptors
            try:
                subprocess.Popen(order["command"], env=order["environment"], stdin=stdin, stdout=output, stderr=output)
            except OSError as error:
                os.write(output, str(error).encode())
            for descriptor in descriptors:
                os.close(descriptor)


if __name__ == "__main__":
    sys.exit(main())
