"""A model whose replies a test scripts, on all four wire protocols."""

import contextlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from playhead.protocols import ANTHROPIC, CHAT, GEMINI, RESPONSES, Reply
from playhead.protocols.base import new_id
from playhead.session.messages import Message, ToolRequest, Usage


def says(text):
    return Message("assistant", text)


def calls(*asked):
    """Each is a tool's name and its arguments."""
    return Message("assistant", calls=[ToolRequest(tool, arguments, new_id("call_")) for tool, arguments in asked])


def results(request):
    """Those that came after the last user message."""
    asked = max(at for at, message in enumerate(request.messages) if message.role == "user")
    return [message.text for message in request.messages[asked:] if message.role == "tool"]


def question(request):
    return next(message.text for message in reversed(request.messages) if message.role == "user")


def refunds(request):
    """Look the order up, refund it, and quote what came back. Only the model "large" spares a final sale."""
    order, seen = question(request).split()[-1], results(request)
    if not seen:
        return calls(("lookup_order", {"order_id": order}))
    if len(seen) == 1 and ("final_sale" not in seen[0] or request.model != "large"):
        return calls(("issue_refund", {"order_id": order, "amount": 5.0}))
    return says(f"Done with {order} after {len(request.messages)} messages: {seen[-1]}")


class Puppet:
    def __init__(self, port, script):
        self.script = script
        self.bodies = []
        self.headers = []
        self.pause = 0  # between the frames of a stream
        self.failures = []  # statuses to answer with first
        self.url = url = f"http://127.0.0.1:{port}"
        self.env = {"OPENAI_BASE_URL": f"{url}/v1", "ANTHROPIC_BASE_URL": url, "GOOGLE_GEMINI_BASE_URL": url}
        self.env |= {"AZURE_OPENAI_ENDPOINT": url}
        keys = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "AZURE_OPENAI_API_KEY")
        self.env |= dict.fromkeys(keys, "the-real-key")
        self._chains = {}

    def requests(self):
        return len(self.bodies)

    def answer(self, path, body):
        ends = {"completions": CHAT, "responses": RESPONSES, "messages": ANTHROPIC}
        protocol = next((found for end, found in ends.items() if path.endswith(end)), GEMINI)
        if protocol is GEMINI:
            body = body | {"model": path.rpartition("/")[2].partition(":")[0]}
        if protocol is RESPONSES:
            body = (
                body | {"input": self._chains[body["previous_response_id"]] + RESPONSES.items(body)}
                if body.get("previous_response_id")
                else body
            )
        message = self.script(protocol.read_request(body))
        finish = "tool_calls" if message.calls else "stop"
        response = protocol.write_response(Reply(message, Usage(100, 10), body["model"], None, finish), body)
        if protocol is RESPONSES:
            self._chains[response["id"]] = RESPONSES.items(body) + response["output"]
        return protocol, response


@contextlib.contextmanager
def puppet_model(script=refunds):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            puppet.bodies.append(body)
            puppet.headers.append(self.headers)
            path = self.path.partition("?")[0]
            if puppet.failures:
                return self.send(puppet.failures.pop(0), "application/json", [b'{"error": {"message": "not now"}}'])
            if path.endswith("embeddings"):
                return self.send(200, "application/json", [b'{"data": [{"index": 0, "embedding": [0.5]}]}'])
            protocol, response = puppet.answer(path, body)
            if not body.get("stream") and "stream" not in path:
                return self.send(200, "application/json", [json.dumps(response).encode()])
            frames = [*map(protocol.frame, protocol.write_events(response, body)), protocol.last_frame]
            return self.send(200, "text/event-stream", frames)

        def send(self, status, content_type, parts):
            self.send_response(status)
            self.send_header("content-type", content_type)
            self.send_header("retry-after-ms", "10")
            self.end_headers()
            for part in parts:
                self.wfile.write(part)
                time.sleep(puppet.pause)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        puppet = Puppet(server.server_port, script)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield puppet
        server.shutdown()
