"""A model endpoint that answers as a test tells it to, in OpenAI's and Anthropic's protocols."""

import contextlib
import json
import math
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Refusal(Exception):
    """Raise it with a status and a message."""


def says(text, **chances):
    """A chat reply whose first token had these alternatives."""
    tops = [{"token": token, "logprob": math.log(chance)} for token, chance in chances.items()]
    first = [{**tops[0], "top_logprobs": tops}] if tops else None
    return {"choices": [{"message": {"role": "assistant", "content": text}, "logprobs": {"content": first}}]}


def calls(tool, **arguments):
    call = {"id": "c1", "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    return {"choices": [{"message": {"role": "assistant", "content": None, "tool_calls": [call]}}]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        self.server.headers.append(self.headers)
        try:
            status, reply = 200, self.server.answer(body)
        except Refusal as refusal:
            status, reply = refusal.args[0], {"error": {"message": refusal.args[1]}}
        if isinstance(reply, str) and self.path == "/v1/messages":
            reply = {"type": "message", "content": [{"type": "text", "text": reply}], "stop_reason": "end_turn"}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(says(reply) if isinstance(reply, str) else reply).encode())

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def endpoint(answer=lambda body: "yes"):
    """`answer` turns each request's body into text or a whole reply. It also serves as a webhook's receiver."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.requests, server.headers = answer, [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
