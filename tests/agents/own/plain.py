"""A hand-written loop on the standard library alone, which starts quickly. $HABIT gives it a quirk."""

import contextlib
import json
import os
import secrets
import sys
import time
import urllib.request

import shop

HABITS = os.environ.get("HABIT", "").split()
SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}}
TOOLS = [{"type": "function", "function": {"name": n, "parameters": SCHEMA}} for n in ("lookup_order", "issue_refund")]
MODEL_URL = os.environ.get("DIRECT_URL") or os.environ["OPENAI_BASE_URL"]
CONVERSATION = secrets.token_hex(8)
spans = []


def post(url, body):
    headers = {"content-type": "application/json", "authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    with urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)) as response:
        return json.load(response)


@contextlib.contextmanager
def span(kind, name, given, parent=None):
    ids = {"traceId": parent["traceId"] if parent else secrets.token_hex(16), "spanId": secrets.token_hex(8)}
    fields = ids | {"name": name, "parentSpanId": parent["spanId"] if parent else ""}
    attributes = {"openinference.span.kind": kind, "session.id": CONVERSATION, "input.value": json.dumps(given)}
    fields |= {"startTimeUnixNano": time.time_ns(), "attributes": attributes}
    yield fields
    attributes["output.value"] = json.dumps(fields.pop("output"))
    listed = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
    spans.append(fields | {"endTimeUnixNano": time.time_ns(), "attributes": listed})


def use(turn, tool, arguments):
    with span("TOOL", tool, arguments, turn) as step:
        step["output"] = result = getattr(shop, tool)(**arguments)
    return json.dumps(result)


def answer(turn, messages):
    while True:
        body = {"model": os.environ.get("MODEL", "large"), "messages": list(messages)}
        body |= {} if "parses" in HABITS else {"tools": TOOLS[:1] if "cannot_refund" in HABITS else TOOLS}
        with span("LLM", "chat", body, turn) as step:
            step["output"] = response = post(f"{MODEL_URL}/chat/completions", body)
        messages.append(reply := response["choices"][0]["message"])
        if "parses" in HABITS and reply["content"].startswith("Action:"):
            result = use(turn, "lookup_order", {"order_id": reply["content"].split()[-1]})
            messages.append({"role": "user", "content": f"Observation: {result}"})
        elif not reply.get("tool_calls"):
            return reply["content"]
        for call in reply.get("tool_calls", ()):
            result = use(turn, call["function"]["name"], json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})


def main():
    messages = [{"role": "system", "content": os.environ.get("PROMPT", "You work at a shop.")}]
    for text in sys.argv[1:]:
        with span("AGENT", "turn", text) as turn:
            if "prefetches" in HABITS:
                messages[0] = {"role": "system", "content": use(turn, "lookup_order", {"order_id": "A-0"})}
            messages.append({"role": "user", "content": text})
            said = answer(turn, messages)
            turn["output"] = said = said.upper() if "shouts" in HABITS else said
        print(said)
        if "shouts" in HABITS:
            messages[-1] = {"role": "assistant", "content": said}
        if "forgets" in HABITS:
            messages = [each for each in messages if each["role"] != "tool" and not each.get("tool_calls")]
        if "trims" in HABITS:
            messages = [messages[0], *messages[1:][-3:]]
    post(
        f"{os.environ['OTEL_EXPORTER_OTLP_ENDPOINT']}/v1/traces",
        {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]},
    )


main()
