# /// script
# requires-python = ">=3.11"
# dependencies = [
#     "langfuse==5.4.0",
#     "openai==3.77.0",
#     "opentelemetry-sdk==1.46.2",
# ]
# ///
"""The refund desk as a hand-written openai loop, traced by Langfuse's @observe and openai wrapper."""

import json
import os
import sys
import uuid

import desk
from langfuse import Langfuse, observe, propagate_attributes
from langfuse.openai import OpenAI

langfuse = Langfuse(base_url=os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"], public_key="pk-dummy", secret_key="sk-dummy")

FUNCTIONS = {f.__name__: observe(f, as_type="tool") for f in (desk.lookup_order, desk.search_policy, desk.issue_refund)}
PARAMETERS = {
    "lookup_order": {"order_id": {"type": "string"}},
    "search_policy": {"query": {"type": "string"}},
    "issue_refund": {"order_id": {"type": "string"}, "amount": {"type": "number"}},
}
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": name,
            "description": FUNCTIONS[name].__doc__,
            "parameters": {"type": "object", "properties": fields, "required": list(fields)},
        },
    }
    for name, fields in PARAMETERS.items()
]
client = OpenAI()
messages = [{"role": "system", "content": desk.INSTRUCTIONS}]


@observe(name="refund_desk", as_type="agent")
def answer(message: str) -> str:
    messages.append({"role": "user", "content": message})
    while True:
        response = client.chat.completions.create(model=desk.MODEL, messages=messages, tools=TOOLS)
        reply = response.choices[0].message
        messages.append(reply)
        if not reply.tool_calls:
            return reply.content
        for call in reply.tool_calls:
            try:
                result = json.dumps(FUNCTIONS[call.function.name](**json.loads(call.function.arguments)))
            except Exception as error:
                result = f"Error: {error}"
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


if __name__ == "__main__":
    with propagate_attributes(session_id=str(uuid.uuid4())):
        for message in sys.argv[1:]:
            print(answer(message))
    langfuse.flush()
