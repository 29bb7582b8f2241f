"""Which fence stands around the agent, and what it lets through."""

import ipaddress
import os
import socket
import stat
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from playhead.experiment.agent import Network
from playhead.session.errors import UsageError
from playhead.session.jsontext import Json

Kind = Literal["namespace", "audit", "open"]
NAMES: dict[Kind, str] = {
    "namespace": "network namespace",
    "audit": "Python audit hook",
    "open": "none (network: open)",
}
# In a namespace of its own every case can have OTLP's usual ports, where an exporter with no settings looks.
OWN_PORTS = [4318, 4317]


@dataclass
class Fence:
    kind: Kind
    allow: list[str] = field(default_factory=list)
    relays: dict[tuple[str, int], tuple[str, int]] = field(default_factory=dict)  # inside -> outside
    hosts: dict[str, str] = field(default_factory=dict)

    def settings(self, scratch: Path) -> dict[str, Json]:
        """For the hooks."""
        hosts_file = scratch / "hosts"
        if self.hosts:
            lines = [f"{address} {name}" for name, address in self.hosts.items()]
            hosts_file.write_text("\n".join([*lines, Path("/etc/hosts").read_text()]))
        is_namespace = self.kind == "namespace"
        return {
            "fence": self.kind,
            "allow": self.allow + [f"{host}:{port}" for host, port in self.relays],
            "ports": OWN_PORTS if is_namespace else [],
            "relays": list(self.relays),
            "hidden": [path for path in _unix_sockets() if path not in self.allow] if is_namespace else [],
            "hosts_file": str(hosts_file) if self.hosts else None,
        }


def wanted_kind(network: Network | Literal["open"]) -> Kind:
    if network == "open":
        return "open"
    return (
        "namespace" if Path("/proc/self/ns/net").exists() and os.environ.get("PLAYHEAD_FENCE") != "audit" else "audit"
    )


def build_fence(kind: Kind, network: Network | Literal["open"]) -> Fence:
    fence = Fence(kind, [] if network == "open" else [os.path.realpath(a) if "/" in a else a for a in network.allow])
    for entry in [entry for entry in fence.allow if ":" in entry]:
        host, _, number = entry.rpartition(":")
        if kind == "namespace":
            if int(number) in OWN_PORTS and _inside(fence, host) == "127.0.0.1":
                raise UsageError(f"`network.allow` has {entry}, but during a replay that port is the sidecar's.")
            fence.relays[_inside(fence, host), int(number)] = host, int(number)
        else:
            with suppress(OSError):
                fence.allow += [f"{found[4][0]}:{number}" for found in socket.getaddrinfo(host, number)]
    return fence


def _inside(fence: Fence, host: str) -> str:
    if host == "localhost":
        return "127.0.0.1"
    try:
        return str(ipaddress.IPv4Address(host))
    except ValueError:
        return fence.hosts.setdefault(host, f"127.77.0.{len(fence.hosts) + 1}")


def _unix_sockets() -> list[str]:
    """Those that something listens on, and those that a container may have been given from outside."""
    listed = [line.split(maxsplit=7)[7:] for line in Path("/proc/net/unix").read_text(errors="replace").splitlines()]
    paths = {Path(path[0]) for path in listed if path and path[0].startswith("/")}
    found = set()
    for path in paths | {*Path("/run").glob("*"), *Path("/run").glob("*/*"), *Path("/tmp").glob(".s.*")}:
        with suppress(OSError):
            if stat.S_ISSOCK(path.stat().st_mode):
                found.add(str(path.resolve()))
    return sorted(found)
