"""`command:` and `function:` agents: each case in a process of its own, inside the fence, behind its own sidecar."""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager, closing
from functools import partial
from pathlib import Path

from playhead.experiment.agent import CommandAgent, FunctionAgent
from playhead.experiment.file import Experiment
from playhead.runner.events import handle_event
from playhead.runner.fence import NAMES, OWN_PORTS, Fence, Kind, build_fence, wanted_kind
from playhead.runner.host import current_host
from playhead.runner.launcher import Child, Launcher, NoNamespacesError
from playhead.runner.pool import Pool
from playhead.runner.program import Program, program_of
from playhead.session.cases import Case
from playhead.session.errors import UsageError
from playhead.session.jsontext import dump
from playhead.session.model import Session
from playhead.session.replay import Replay
from playhead.sidecar.listener import listening
from playhead.sidecar.model import agent_environment
from playhead.sidecar.model.environment import models_used
from playhead.sidecar.stage import Stage
from playhead.sidecar.take import Take
from playhead.sidecar.telemetry import Telemetry

_GRACE = 3.0  # seconds for an agent to end by itself, once its replay is decided
_NO_FENCE = (
    "This machine allows no network namespaces, and the audit hook can only fence a Python program. Start the agent "
    "with `python` itself, or allow user namespaces. To run it with no fence, add `network: open` to the experiment."
)


@asynccontextmanager
async def open_processes(
    experiment: Experiment, cases: Sequence[Case], history: Sequence[Session], fingerprints: Mapping[str, Sequence[str]]
) -> AsyncIterator["Processes"]:
    async with aclosing(Stage(experiment, cases, history)) as stage:
        with tempfile.TemporaryDirectory() as scratch:
            setting = _Setting(stage, cases, Path(scratch))
            try:
                cold = await setting.start(wanted_kind(experiment.network))
            except NoNamespacesError:
                cold = await setting.start("audit")
            pool = Pool(cold, lambda: setting.start(setting.fence.kind), setting.program, len(cases))
            try:
                yield Processes(setting, pool, fingerprints)
            finally:
                await pool.close()


class _Setting:
    """What all of an agent's processes share."""

    fence: Fence

    def __init__(self, stage: Stage, cases: Sequence[Case], scratch: Path) -> None:
        agent = stage.experiment.agent
        assert isinstance(agent, CommandAgent | FunctionAgent)
        self.stage = stage
        self._scratch = scratch
        self._models = models_used(case.session for case in cases[:100])
        self.host = host = current_host(stage.experiment.folder)
        self._inherited = {name: value for name, value in host.environment.items() if not name.startswith("PLAYHEAD_")}
        self._inherited |= agent.env
        self.program: Program = program_of(agent, host, self._inherited)

    def variables(self, url: str) -> dict[str, str]:
        own = self.program.agent.env
        named = {name: value.replace("{sidecar}", url) for name, value in own.items() if "{sidecar}" in value}
        usual = agent_environment(url, self._inherited, self._models, self.fence.allow)
        return usual | self.stage.agent_environment(url) | named

    async def start(self, kind: Kind) -> Launcher:
        experiment = self.stage.experiment
        if kind == "audit" and not self.program.is_python:
            if not self.host.outer_fence:
                raise UsageError(_NO_FENCE)
            kind = "open"
        self.fence = build_fence(kind, experiment.network)
        settings = self.fence.settings(self._scratch)
        # An MCP server that is the sidecar already asks the tape.
        disabled = experiment.hooks.disable + (["mcp"] if experiment.wire.mcp else [])
        settings |= {"disable": disabled, "functions": experiment.hooks.named}
        environment = self._inherited | self.variables(f"http://127.0.0.1:{OWN_PORTS[0] if kind == 'namespace' else 9}")
        del environment["PLAYHEAD_SIDECAR"]  # until a case is forked there is nobody to ask
        path = os.pathsep.join(filter(None, [str(self.host.hooks / "boot"), environment.get("PYTHONPATH")]))
        environment |= {"PYTHONPATH": path, "PLAYHEAD_HOOKS": dump(settings)}
        return await Launcher.start(self.host, self.program.interpreter, environment)


class Processes:
    def __init__(self, setting: _Setting, pool: Pool, fingerprints: Mapping[str, Sequence[str]]) -> None:
        self._setting = setting
        self._stage = setting.stage
        self._pool = pool
        self._fingerprints = fingerprints

    async def replay(self, case: Case) -> Replay:
        with closing(Child()) as child:
            await self._pool.fork(child)
            self._raise_if_aborted()
            take = Take(self._stage, case, self._fingerprints.get(case.id, ()))
            telemetry = Telemetry()
            code = await self._run(child, take, telemetry)
            self._pool.learn(child.used)
            take.replay.stdout, take.replay.stderr = map(self._stage.masker.text, child.output())
        self._conclude(take, telemetry, code)
        replay = take.finish()
        self._raise_if_aborted()
        return replay

    async def _run(self, child: Child, take: Take, telemetry: Telemetry) -> int | None:
        """The exit code, or None if the agent had to be stopped."""
        relayed = list(self._setting.fence.relays.values())
        own = child.listeners[: len(child.listeners) - len(relayed)]
        relays = list(zip(child.listeners[len(own) :], relayed, strict=True))
        order = self._setting.program.order(take.journal.inputs, take.case.session)
        order |= {"env": self._setting.variables(f"http://127.0.0.1:{own[0].getsockname()[1]}")}
        timeout = self._stage.experiment.timeout
        async with listening(take, telemetry, partial(handle_event, take), own, relays):
            running = asyncio.create_task(child.run(order | {"learn": self._pool.is_learning}))
            stopped = asyncio.create_task(take.stopped.wait())
            try:
                await asyncio.wait([running, stopped], timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
                if stopped.done() and not self._stage.error:
                    await asyncio.wait([running], timeout=_GRACE)
                if running.done():
                    return running.result()
                take.stop("failed", f"it timed out after {timeout:g} s. Raise `timeout` if it needs longer")
                return None
            finally:
                running.cancel()
                stopped.cancel()
                await asyncio.wait([running])

    def _conclude(self, take: Take, telemetry: Telemetry, code: int | None) -> None:
        replay, is_function = take.replay, isinstance(self._setting.program.agent, FunctionAgent)
        kind, outer = self._setting.fence.kind, self._setting.host.outer_fence
        replay.fence = NAMES[kind] if not outer else outer if kind == "open" else f"{outer} and {NAMES[kind]}"
        if self._pool.cold_because:
            take.note(f"Each case imported the agent's libraries afresh, since {self._pool.cold_because}.")
        telemetry.reconcile(take, knows_answers=is_function)
        if code == 0 and not take.stopped.is_set():
            take.boundary.gatekeeper.check_released(take.claims.released)
        recorded = take.case.session
        if not is_function and not take.journal.turns and not recorded.model_calls and replay.stdout.strip():
            take.journal.turn.output = replay.stdout.strip()
        is_idle = not any(turn.steps or turn.output for turn in take.journal.turns) and not replay.blocked_connections
        if is_idle and not self._setting.program.takes_input and not take.stopped.is_set():
            advice = 'Its command has no place for the input: add "{turns}" to it.'
            self._stage.abort(UsageError(f"The agent did nothing. {advice} {replay.stderr.strip()[-300:]}"))
        hint = "".join(f". The fence blocked {blocked.address}" for blocked in replay.blocked_connections[:1])
        if code and not (recorded.status == "error" and take.journal.reached_the_end()):
            last_line = next(reversed(replay.stderr.strip().splitlines()), "it printed no error")
            take.stop("failed", f"the agent exited with code {code}: {last_line[:500]}{hint}")
        elif unanswered := take.journal.first_unanswered():
            take.stop("failed", f"the agent gave no answer to turn {unanswered}{hint}")

    def _raise_if_aborted(self) -> None:
        if self._stage.error:
            raise self._stage.error
