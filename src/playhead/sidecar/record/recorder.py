"""A finished call as a span, placed in the session that it belongs to."""

import secrets
import time
from collections.abc import Callable

from playhead.otlp.encode import encode
from playhead.secrets import Masker
from playhead.session import jsontext
from playhead.session.model import ToolCall
from playhead.session.span import Span
from playhead.sidecar.wire.context import Context

_CONVERSATION_KEYS = ("gen_ai.conversation.id", "session.id")
_QUIET_NS = 60 * 10**9


class Recorder:
    def __init__(self, agent: str, masker: Masker, keep: Callable[[bytes], None]) -> None:
        self.masker = masker
        self._agent = agent
        self._keep = keep
        self._burst = ""
        self._burst_end_ns = 0

    def session_key(self, context: Context, connection: str | None = None) -> str:
        """Calls that say nothing of where they belong share a session until a quiet minute passes."""
        if key := _conversation(context) or context.trace_id or connection:
            return key
        if time.time_ns() > self._burst_end_ns:
            self._burst = secrets.token_hex(8)
        self._burst_end_ns = time.time_ns() + _QUIET_NS
        return self._burst

    def record(self, call: ToolCall, context: Context, connection: str | None = None) -> None:
        mask = self.masker.value
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.conversation.id": _conversation(context)
            if context.trace_id
            else self.session_key(context, connection),
            "gen_ai.tool.name": call.tool,
            "gen_ai.tool.call.arguments": jsontext.dump(mask(call.arguments)),
            "playhead.tool.server": call.server,
        }
        if call.wire is not None:
            attributes["playhead.tool.wire"] = jsontext.dump(mask(call.wire))
        if call.error is None and not call.unservable:
            attributes["gen_ai.tool.call.result"] = jsontext.dump(mask(call.result))
        span = Span(
            trace_id=context.trace_id or secrets.token_hex(16),
            span_id=secrets.token_hex(8),
            parent_id=context.span_id,
            name=f"execute_tool {call.tool}",
            start_ns=call.start_ns,
            end_ns=time.time_ns(),
            attributes=attributes,
            failed=call.error is not None,
            status_message=self.masker.text(call.error or ""),
            resource={"service.name": self._agent},
            scope="playhead.proxy",
        )
        self._keep(encode([span]).SerializeToString())


def _conversation(context: Context) -> str | None:
    return context.session or next((context.baggage[key] for key in _CONVERSATION_KEYS if key in context.baggage), None)
