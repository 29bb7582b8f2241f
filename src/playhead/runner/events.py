"""What the hooks tell the runner, apart from tool calls."""

from aiohttp import web

from playhead.runner.preflight import is_model_provider
from playhead.session.errors import UsageError
from playhead.session.replay import BlockedConnection
from playhead.sidecar.take import Take

_PREFIX = "/playhead/runner/"


async def handle_event(take: Take, request: web.BaseRequest) -> web.StreamResponse | None:
    if not request.path.startswith(_PREFIX):
        return None
    fields = await request.json()
    match request.path.removeprefix(_PREFIX):
        case "turn":
            take.journal.begin_turn()
        case "answer":
            take.journal.turn.output = take.stage.masker.text(fields["text"].encode(errors="replace").decode())
        case "hooked":
            take.claims.wired.add(fields["tool"])
        case "mistake":
            take.stage.abort(UsageError(fields["message"]))
        case "blocked":
            blocked = BlockedConnection(fields["address"], _remedy(take, fields["address"]))
            if blocked not in take.replay.blocked_connections:
                take.replay.blocked_connections.append(blocked)
    return web.json_response({})


def _remedy(take: Take, address: str) -> str:
    through_us = "have the agent read its model's URL from OPENAI_BASE_URL or the like, or from `{sidecar}` in `env`"
    if is_model_provider(address):
        return f"That is a model provider: {through_us}."
    allow = f'To allow it, add `network: {{allow: ["{address}"]}}`.'
    has_asked = any(turn.model_calls for turn in take.journal.turns) or not take.case.session.model_calls
    return allow if has_asked else f"If that is its model, {through_us}. {allow.replace('To allow it', 'If not')}"
