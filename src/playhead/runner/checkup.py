"""What would stand in the way of replaying some sessions here."""

import asyncio
import sys
from collections.abc import Iterable, Iterator
from urllib.parse import urlsplit

from msgspec import Struct

from playhead.assemble import assemble
from playhead.assemble.tree import STEPS, plant
from playhead.experiment.agent import Network
from playhead.runner.fence import NAMES, wanted_kind
from playhead.session.model import Problem, Session
from playhead.session.span import Span

_PROBE = "from playhead.hooks.namespaces import enter, own_network; enter([], None); own_network([])"
_OUTGOING = (3, 4)  # OTLP's client and producer kinds


class Finding(Struct):
    agent: str
    code: str
    message: str
    remedy: str
    blocking: bool
    example: str
    sessions: int = 0


class Checkup(Struct):
    fence: str
    sessions: int = 0
    replayable: int = 0
    problems: list[Finding] = []
    uncovered: list[Finding] = []  # what reaches outside the agent, where no hook would stand in its way


async def check_up(sessions: Iterable[list[Span]]) -> Checkup:
    found = Checkup(await _fence())
    known: dict[tuple[str, str, str], Finding] = {}
    for spans in sessions:
        session = assemble(spans)
        found.sessions += 1
        found.replayable += session.replayable
        uncovered = {problem.remedy: problem for problem in _uncovered(session, spans)}
        for findings, problems in ((found.problems, session.problems), (found.uncovered, uncovered.values())):
            for problem in problems:
                if (key := (session.agent, problem.code, problem.remedy)) not in known:
                    known[key] = Finding(*key[:2], problem.message, problem.remedy, problem.blocking, session.id)
                    findings.append(known[key])
                known[key].sessions += 1
    found.problems.sort(key=lambda finding: (not finding.blocking, -finding.sessions))
    return found


async def _fence() -> str:
    if wanted_kind(Network()) == "namespace":
        probe = await asyncio.create_subprocess_exec(sys.executable, "-c", _PROBE, stderr=asyncio.subprocess.DEVNULL)
        if await probe.wait() == 0:
            return NAMES["namespace"]
    return f"{NAMES['audit']}, so an agent in another language needs `network: open`"


def _uncovered(session: Session, spans: list[Span]) -> Iterator[Problem]:
    for call in session.tool_calls:
        if not call.requested and not call.hook and not call.server:
            remedy = f"Add `hooks: {{functions: [my_module:{call.tool}]}}` to the experiment."
            yield Problem("called_by_code", f"The agent's own code calls {call.tool}, so it would really run.", remedy)
    for node in plant(spans):
        is_covered = node.kind in STEPS or node.in_tool or node.in_model
        if node.span.kind in _OUTGOING and not is_covered and (address := _address(node.span)):
            message = f"The span {node.span.name!r} reaches {address} from outside any tool. The fence will block it."
            remedy = f'Name its function under `hooks.functions`, or add `network: {{allow: ["{address}"]}}`.'
            yield Problem("reaches_outside", message, remedy, blocking=False)


def _address(span: Span) -> str | None:
    given = span.attributes
    if any(name.startswith(("gen_ai.", "llm.", "embedding.", "mcp.")) for name in given):
        return None
    try:
        url = urlsplit(str(given.get("url.full") or given.get("http.url") or ""))
        port = url.port or {"http": 80, "https": 443}.get(url.scheme)
    except ValueError:
        return None
    host = given.get("server.address") or given.get("net.peer.name") or url.hostname
    port = given.get("server.port") or given.get("net.peer.port") or port
    return f"{host or 'HOST'}:{port or 'PORT'}" if host or any(name.startswith("db.") for name in given) else None
