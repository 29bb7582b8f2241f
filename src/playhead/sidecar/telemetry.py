"""The agent's own spans during a replay. They never count as production: they check the journal, and name answers."""

import secrets
import tempfile
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from aiohttp import web

from playhead.assemble import assemble
from playhead.otlp.requests import BadRequestError, decode, encode_reply, signal_at
from playhead.otlp.signals import LOGS, SIGNALS, TRACES, Request, Signal
from playhead.otlp.spans import read_logs, read_spans
from playhead.session.errors import PlayheadError
from playhead.session.model import Session
from playhead.session.span import Span
from playhead.sidecar.take import Take

if TYPE_CHECKING:
    import grpc


class Telemetry:
    def __init__(self) -> None:
        self._spans: list[Span] = []
        self._grpc: grpc.aio.Server | None = None
        self._grpc_path = Path(tempfile.gettempdir(), f"playhead-{secrets.token_hex(8)}")

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse | None:
        """None unless it is an OTLP request."""
        signal = signal_at(request.path)
        if signal is None or request.method != "POST":
            return None
        try:
            self._keep(signal, decode(signal, await request.read(), request.content_type))
        except BadRequestError as error:
            return web.Response(status=400, text=str(error))
        body, content_type = encode_reply(signal.response(), request.content_type)
        return web.Response(body=body, content_type=content_type)

    async def grpc_socket(self) -> Path:
        """grpcio can't be handed a connection, so the listener relays to this Unix socket."""
        if self._grpc is None:
            import grpc

            def handler(signal: Signal) -> "grpc.GenericRpcHandler":
                async def export(body: bytes, _: object) -> bytes:
                    self._keep(signal, decode(signal, body))
                    return b""

                methods: dict[str, grpc.RpcMethodHandler[bytes, bytes]]
                methods = {"Export": grpc.unary_unary_rpc_method_handler(export)}
                return grpc.method_handlers_generic_handler(signal.service, methods)

            unlimited = [("grpc.max_receive_message_length", -1)]
            self._grpc = grpc.aio.server(handlers=list(map(handler, SIGNALS.values())), options=unlimited)
            self._grpc.add_insecure_port(f"unix:{self._grpc_path}")
            await self._grpc.start()
        return self._grpc_path

    async def close(self) -> None:
        if self._grpc:
            await self._grpc.stop(None)

    def reconcile(self, take: Take, *, knows_answers: bool) -> None:
        if not any(span.name for span in self._spans):
            return
        traced = assemble(self._spans)
        went_around = bool(traced.model_calls) and not any(turn.model_calls for turn in take.journal.turns)
        _check_tools(take, traced, went_around)
        if went_around and any(call.reply for call in traced.model_calls):
            take.replay.deterministic = False
            take.note("The agent reached its model directly, so no reply was recorded or overridden.")
            while len(take.journal.turns) < min(len(traced.turns), len(take.journal.inputs)):
                take.journal.begin_turn()
            if take.experiment.override.model_dump(exclude_defaults=True, exclude={"input"}):
                take.stop("unjudged", "the agent reached its model directly, so `override` could not be applied")
        if not knows_answers and len(traced.turns) == len(take.journal.turns):
            for ours, theirs in zip(take.journal.turns, traced.turns, strict=True):
                ours.output = take.stage.masker.text(theirs.output) or ours.output

    def _keep(self, signal: Signal, request: Request) -> None:
        if signal in (TRACES, LOGS):
            self._spans += (read_spans if signal is TRACES else read_logs)(signal.resources(request))


def _check_tools(take: Take, traced: Session, went_around: bool) -> None:
    """A tool that the journal can't account for really ran, if it has a span or a model that we never saw read it."""
    known = [step for turn in take.journal.turns for step in turn.tool_calls]
    asked = Counter(step.tool for step in known if step.route != "boundary" or step.source == "live")
    ran = Counter(step.tool for step in traced.tool_calls if step.span_id or (went_around and step.text is not None))
    for tool in ran - asked:
        is_ours = any(name.endswith(tool) or tool.endswith(name) for name in asked if name != tool)
        if not is_ours and tool not in take.boundary.gatekeeper.steering and take.tape.rule(tool).policy != "agent":
            take.stage.abort(
                PlayheadError(
                    f"Bypass detected: the agent's spans show that {tool} ran without asking the sidecar. The run was "
                    f"stopped. Name its function under `hooks.functions`, as in `[my_module:{tool}]`."
                )
            )
            return
