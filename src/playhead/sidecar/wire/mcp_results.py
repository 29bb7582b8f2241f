"""MCP's tool listings and results, to and from a session's terms."""

from fnmatch import fnmatchcase

from playhead.experiment.wire import McpServer
from playhead.session import jsontext
from playhead.session.jsontext import Json
from playhead.session.messages import ToolDefinition
from playhead.session.model import ToolCall
from playhead.sidecar.stage import Stage


def listing(stage: Stage, name: str, own: list[ToolDefinition]) -> list[dict[str, Json]]:
    """The listing that the proxy recorded, else one made from what the model was shown, a session's `own` first."""
    server = stage.experiment.wire.mcp.get(name, McpServer())
    calls = [entry.call for entry in stage.library.cohort.entries]
    recorded = [call.wire["tools"] for call in calls if call.server == name and "tools" in (call.wire or ())]
    if recorded:
        return [tool for tool in recorded[-1] if offers(server, tool["name"])]
    elsewhere = {call.tool for call in calls if call.server in stage.library.servers - {name}}
    known = {tool.name: tool for tool in own} or stage.definitions
    known = known or {call.tool: ToolDefinition(call.tool) for call in calls}
    return [
        {"name": bare, "inputSchema": tool.parameters or {"type": "object"}}
        | ({"description": tool.description} if tool.description else {})
        for tool in known.values()
        if tool.name.startswith(server.prefix) and tool.name not in elsewhere and not tool.hosted
        if offers(server, bare := tool.name.removeprefix(server.prefix))
    ]


def offers(server: McpServer, tool: str) -> bool:
    return server.tools is None or any(fnmatchcase(tool, pattern) for pattern in server.tools)


def reply_for(step: ToolCall) -> dict[str, Json]:
    """The `result` or `error` member of a JSON-RPC reply."""
    if recorded := {key: step.wire[key] for key in ("result", "error") if key in (step.wire or ())}:
        return recorded
    if step.error is not None:
        return {"result": {"content": [{"type": "text", "text": step.error}], "isError": True}}
    # Spans of some MCP clients hold the protocol's own result.
    if isinstance(step.result, dict) and "isError" in step.result and isinstance(step.result.get("content"), list):
        return {"result": step.result}
    text = jsontext.as_text(step.result) if step.text is None else step.text
    structured = {"structuredContent": step.result} if isinstance(step.result, dict) else {}
    return {"result": {"content": [{"type": "text", "text": text}], "isError": False} | structured}


def outcome_of(reply: dict[str, Json]) -> tuple[Json, str | None]:
    """The result and the error that a JSON-RPC reply to `tools/call` stands for."""
    if "error" in reply:
        return None, str(reply["error"].get("message", "error"))
    result = reply["result"]
    blocks = result.get("content") or []
    texts = [block["text"] for block in blocks if block.get("type") == "text"]
    if result.get("isError"):
        return None, "\n".join(texts) or "error"
    if (structured := result.get("structuredContent")) is not None:
        # Python servers wrap what is not an object.
        return structured["result"] if isinstance(structured, dict) and [*structured] == [
            "result"
        ] else structured, None
    if len(texts) != len(blocks):
        return blocks, None
    return jsontext.parse_or_text(texts[0]) if len(texts) == 1 else texts, None
