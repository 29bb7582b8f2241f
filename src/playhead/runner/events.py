"""What the hooks tell the runner, apart from tool calls."""

from aiohttp import web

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
            blocked = BlockedConnection(fields["address"], f'network: {{allow: ["{fields["address"]}"]}}')
            if blocked not in take.replay.blocked_connections:
                take.replay.blocked_connections.append(blocked)
    return web.json_response({})
