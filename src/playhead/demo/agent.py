"""A refund desk that knows nothing of Playhead. Each argument is one message from the customer.

It calls an OpenAI-compatible model and exports GenAI spans. Each tool that really runs adds a line to $DESK_LOG.
"""

import json
import os
import random
import sys
import urllib.request
import uuid
from collections.abc import Callable
from typing import Any

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

MODEL = "large"
INSTRUCTIONS = "You work at a refund desk. Look the order up first. Final sales are never refunded."
ORDERS = {
    "A-1001": {"item": "Teapot", "total": 42.5, "final_sale": False},
    "A-1002": {"item": "Desk lamp", "total": 64.0, "final_sale": False},
    "A-1005": {"item": "Espresso machine", "total": 480.0, "final_sale": True},
}


def lookup_order(order_id: str) -> dict[str, Any]:
    """Look up an order."""
    return ORDERS.get(order_id, {"found": False})


def issue_refund(order_id: str, amount: float) -> dict[str, Any]:
    """Pay money back to the customer."""
    return {"refund_id": f"R-{random.randrange(10**4, 10**5)}", "order_id": order_id, "amount": amount}


TOOLS: dict[str, Callable[..., Any]] = {"lookup_order": lookup_order, "issue_refund": issue_refund}
DEFINITIONS = [
    {
        "name": name,
        "description": tool.__doc__,
        "parameters": {
            "type": "object",
            "properties": {
                field: {"type": "string" if kind is str else "number"}
                for field, kind in tool.__annotations__.items()
                if field != "return"
            },
        },
    }
    for name, tool in TOOLS.items()
]

provider = TracerProvider(resource=Resource.create({"service.name": "refund-desk"}))
tracer = provider.get_tracer("refund-desk")


def in_parts(message: dict[str, Any]) -> dict[str, Any]:
    """A chat message in the GenAI conventions' shape."""
    if message["role"] == "tool":
        result = {"type": "tool_call_response", "id": message["tool_call_id"], "response": message["content"]}
        return {"role": "tool", "parts": [result]}
    parts = [{"type": "text", "content": message["content"]}] if message.get("content") else []
    parts += [{"type": "tool_call", "id": call["id"], **call["function"]} for call in message.get("tool_calls") or ()]
    return {"role": message["role"], "parts": parts}


def ask_model(messages: list[dict[str, Any]]) -> dict[str, Any]:
    body = {"model": MODEL, "messages": messages, "tools": [{"type": "function", "function": d} for d in DEFINITIONS]}
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    url = f"{os.environ['OPENAI_BASE_URL']}/chat/completions"
    with tracer.start_as_current_span(f"chat {MODEL}") as span:
        with urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)) as response:
            completion = json.load(response)
        reply: dict[str, Any] = completion["choices"][0]["message"]
        span.set_attributes(
            {
                "gen_ai.operation.name": "chat",
                "gen_ai.provider.name": "openai",
                "gen_ai.request.model": MODEL,
                "gen_ai.tool.definitions": json.dumps([{"type": "function", **each} for each in DEFINITIONS]),
                "gen_ai.input.messages": json.dumps([in_parts(message) for message in messages]),
                "gen_ai.output.messages": json.dumps([in_parts(reply)]),
                "gen_ai.usage.input_tokens": completion["usage"]["prompt_tokens"],
                "gen_ai.usage.output_tokens": completion["usage"]["completion_tokens"],
            }
        )
    return reply


def run_tool(call: dict[str, Any]) -> dict[str, Any]:
    name, arguments = call["function"]["name"], call["function"]["arguments"]
    with tracer.start_as_current_span(f"execute_tool {name}") as span, open(os.environ["DESK_LOG"], "a") as log:
        print(name, arguments, file=log)
        result = json.dumps(TOOLS[name](**json.loads(arguments)))
        span.set_attributes(
            {
                "gen_ai.operation.name": "execute_tool",
                "gen_ai.tool.name": name,
                "gen_ai.tool.call.id": call["id"],
                "gen_ai.tool.call.arguments": arguments,
                "gen_ai.tool.call.result": result,
            }
        )
    return {"role": "tool", "tool_call_id": call["id"], "content": result}


def main() -> None:
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    messages: list[dict[str, Any]] = [{"role": "system", "content": INSTRUCTIONS}]
    attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.conversation.id": str(uuid.uuid4())}
    for text in sys.argv[1:]:
        with tracer.start_as_current_span("invoke_agent refund-desk", attributes=attributes):
            messages.append({"role": "user", "content": text})
            while (reply := ask_model(messages)).get("tool_calls"):
                messages += [reply, *map(run_tool, reply["tool_calls"])]
            messages.append(reply)
            print(reply["content"])


if __name__ == "__main__":
    main()
