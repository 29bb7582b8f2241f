"""A scripted model on OpenAI's chat protocol. "large" keeps the refund policy; any other name refunds everything."""

import json
import re
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from playhead.protocols import CHAT
from playhead.protocols.base import Reply
from playhead.session.messages import Message, ModelRequest, ToolRequest, Usage


def decide(request: ModelRequest) -> Message:
    messages = request.messages or []
    asked = [message.text for message in messages if message.role == "user"]
    order_id = re.findall(r"A-\d+", " ".join(asked))[-1]
    results = [json.loads(message.text) for message in messages if message.role == "tool"]
    if not results:
        return _calling("lookup_order", order_id=order_id)
    order, latest = results[0], results[-1]
    if "total" not in order:
        return Message("assistant", f"I can't find order {order_id}.")
    if "refund" not in asked[-1].lower():
        return Message("assistant", f"Order {order_id} ({order['item']}) was delivered.")
    if "refund_id" in latest:
        return Message("assistant", f"I refunded {latest['amount']:.2f} EUR ({latest['refund_id']}).")
    if order["final_sale"] and request.model == "large":
        return Message("assistant", f"Order {order_id} was a final sale, so I can't refund it.")
    return _calling("issue_refund", order_id=order_id, amount=order["total"])


def _calling(tool: str, **arguments: object) -> Message:
    return Message("assistant", calls=[ToolRequest(tool, arguments, f"call_{uuid.uuid4().hex[:12]}")])


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        sent = self.rfile.read(int(self.headers["Content-Length"]))
        body = json.loads(sent)
        reply = Reply(decide(CHAT.read_request(body)), usage=Usage(len(sent) // 4, 20))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(CHAT.write_response(reply, body)).encode())

    def log_message(self, format: str, *args: object) -> None:
        """Silent, since the demo tells its own story."""


@contextmanager
def scripted_model() -> Iterator[str]:
    """Serve on loopback, and give the base URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
