"""Pairing an MCP client's requests with its server's replies, whichever transport carries them."""

import time
from collections import deque
from collections.abc import Iterable

from playhead.experiment.wire import McpServer
from playhead.session.jsontext import Json, canonical
from playhead.session.model import ToolCall
from playhead.sidecar.record.recorder import Recorder
from playhead.sidecar.wire import mcp, mcp_results
from playhead.sidecar.wire.context import read_context


class McpTap:
    """One for each server."""

    def __init__(self, recorder: Recorder, name: str, server: McpServer) -> None:
        self._recorder = recorder
        self._name = name
        self._prefix = server.prefix
        self._tools: dict[str, Json] = {}
        self._listed_in: deque[str] = deque(maxlen=1000)  # sessions that hold the listing already

    def listed(self, tools: list[Json], first_page: bool) -> None:
        self._tools = ({} if first_page else self._tools) | {tool["name"]: tool for tool in tools}

    def called(self, asked: "Asked", reply: dict[str, Json]) -> None:
        params, context = mcp.params_of(asked.message), read_context(asked.headers, mcp.meta_of(asked.message))
        call = ToolCall(tool=self._prefix + params["name"], arguments=params.get("arguments") or {}, server=self._name)
        call.result, call.error = mcp_results.outcome_of(reply)
        call.start_ns, call.wire = asked.start_ns, reply
        session = self._recorder.session_key(context, asked.connection)
        if self._tools and session not in self._listed_in:
            self._listed_in.append(session)
            call.wire = reply | {"tools": list(self._tools.values())}
        self._recorder.record(call, context, asked.connection)


class Asked:
    def __init__(self, message: Json, headers: Iterable[tuple[str, str]], connection: str | None) -> None:
        self.message = message
        self.headers = headers
        self.connection = connection
        self.start_ns = time.time_ns()


class Exchanges:
    """The requests that await a reply on one connection, within which JSON-RPC ids are unique."""

    def __init__(self, tap: McpTap, headers: Iterable[tuple[str, str]], connection: str | None) -> None:
        self._tap = tap
        self._headers = list(headers)
        self._connection = connection
        self._waiting: dict[bytes, Asked] = {}

    def from_client(self, sent: Json) -> None:
        for message in _messages(sent):
            named_call = message.get("method") == "tools/call" and isinstance(mcp.params_of(message).get("name"), str)
            if "id" in message and (named_call or message.get("method") == "tools/list"):
                self._waiting[canonical(message["id"])] = Asked(message, self._headers, self._connection)

    def from_server(self, sent: Json) -> None:
        for message in _messages(sent):
            reply = {key: message[key] for key in ("result", "error") if isinstance(message.get(key), dict)}
            if not reply or not (asked := self._waiting.pop(canonical(message.get("id")), None)):
                continue
            result = reply.get("result", {})
            if asked.message["method"] == "tools/list":
                self._tap.listed(result.get("tools", []), first_page="cursor" not in mcp.params_of(asked.message))
            elif result.get("resultType") != "input_required":  # the client will repeat the call
                self._tap.called(asked, reply)


def _messages(sent: Json) -> list[dict[str, Json]]:
    return [message for message in (sent if isinstance(sent, list) else [sent]) if isinstance(message, dict)]
