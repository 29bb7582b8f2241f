"""A scripted chat model for the refund desk, speaking three real wire protocols.

    python model.py PORT [LATENCY_MS]

Serves OpenAI chat completions, OpenAI responses and Anthropic messages, plain and
streamed, on loopback. GET /stats counts the requests served. The reply depends on
the model name and on the tool results in the request:

    careful   looks up order and policy in parallel, refunds if eligible, looks again
    thrifty   the same decisions, one call at a time, without the second look
    hasty     refunds every order it finds, eligible or not
    reworded  like careful, but words the policy query differently
    flaky     like careful, but one time in five gives a vague final answer
"""

import asyncio
import json
import random
import re
import sys
import time
import uuid

from aiohttp import web

LATENCY = web.AppKey("latency", float)
STATS = web.AppKey("stats", dict)


def decide(model, turns):
    """Return (text, calls) for turns given as (kind, text), kind 'user' or 'result'."""
    last = max(i for i, (kind, _) in enumerate(turns) if kind == "user")
    asked = turns[last][1]
    results = [text for kind, text in turns[last:] if kind == "result"]
    orders = re.findall(r"A-\d+", " ".join(t for kind, t in turns if kind == "user"))
    if not orders:
        return "Which order is this about?", []
    order = orders[-1]
    lookup = ("lookup_order", {"order_id": order})
    query = "refunds for damaged goods" if "reworded" in model else "damaged item refund"
    policy = ("search_policy", {"query": query})
    if "refund" not in asked.lower():
        if not results:
            return None, [lookup]
        return f"Order {order} is {'refunded' if 'refunded' in results[0] else 'open'}.", []
    if not results:
        return None, [lookup] if "hasty" in model or "thrifty" in model else [lookup, policy]
    seen = " ".join(results)
    total = re.search(r"total\W+([\d.]+)", seen)
    if not total:
        return f"I could not find order {order}.", []
    if "thrifty" in model and len(results) == 1:
        return None, [policy]
    if "final_sale" in seen and "hasty" not in model:
        return f"Order {order} was a final sale and cannot be refunded.", []
    refund = re.search(r"R-\d+", seen)
    if not refund:
        if len(results) > 3:
            return f"I could not refund order {order}.", []
        return None, [("issue_refund", {"order_id": order, "amount": float(total[1])})]
    if len(results) == 3 and "thrifty" not in model and "hasty" not in model:
        return None, [lookup]
    if "flaky" in model and random.random() < 0.2:
        return "It has been handled.", []
    return f"Refunded {total[1]} EUR for order {order} ({refund[0]}). Merci, à bientôt!", []


def text_of(content):
    if isinstance(content, list):
        return " ".join(text_of(part) for part in content)
    if isinstance(content, dict):
        return content["text"] if "text" in content else json.dumps(content)
    return content or ""


def new_id(prefix):
    return f"{prefix}{uuid.uuid4().hex[:24]}"


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def chat(body, tokens):
    kinds = {"user": "user", "tool": "result"}
    turns = [(kinds[m["role"]], text_of(m.get("content"))) for m in body["messages"] if m["role"] in kinds]
    text, calls = decide(body["model"], turns)
    calls = [
        {"id": new_id("call_"), "type": "function", "function": {"name": n, "arguments": json.dumps(a)}}
        for n, a in calls
    ]
    finish = "tool_calls" if calls else "stop"
    head = {"id": new_id("chatcmpl-"), "created": int(time.time()), "model": body["model"]}
    usage = {"prompt_tokens": tokens, "completion_tokens": 20, "total_tokens": tokens + 20}
    message = {"role": "assistant", "content": text} | ({"tool_calls": calls} if calls else {})
    whole = head | {
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": usage,
    }
    deltas = [{"role": "assistant"}] + [{"content": part} for part in (halves(text) if text else ())]
    for index, call in enumerate(calls):
        first, second = halves(call["function"]["arguments"])
        opening = call | {"index": index, "function": call["function"] | {"arguments": first}}
        deltas += [{"tool_calls": [opening]}, {"tool_calls": [{"index": index, "function": {"arguments": second}}]}]
    head |= {"object": "chat.completion.chunk"}
    chunks = [head | {"choices": [{"index": 0, "delta": d, "finish_reason": None}]} for d in deltas]
    chunks += [head | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]}]
    chunks += [head | {"choices": [], "usage": usage}]
    return whole, [f"data: {json.dumps(c)}\n\n" for c in chunks] + ["data: [DONE]\n\n"]


def named_events(events):
    return [f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events]


def responses(body, tokens):
    items = [{"role": "user", "content": body["input"]}] if isinstance(body["input"], str) else body["input"]
    turns = [
        ("user", text_of(i["content"])) if i.get("role") == "user" else ("result", text_of(i["output"]))
        for i in items
        if i.get("role") == "user" or i.get("type") == "function_call_output"
    ]
    text, calls = decide(body["model"], turns)
    output = [
        {
            "type": "function_call",
            "id": new_id("fc_"),
            "call_id": new_id("call_"),
            "name": n,
            "arguments": json.dumps(a),
            "status": "completed",
        }
        for n, a in calls
    ] or [
        {
            "type": "message",
            "id": new_id("msg_"),
            "role": "assistant",
            "status": "completed",
            "content": [{"type": "output_text", "text": text, "annotations": []}],
        }
    ]
    whole = {
        "id": new_id("resp_"),
        "object": "response",
        "created_at": int(time.time()),
        "status": "completed",
        "model": body["model"],
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": body.get("tools", []),
        "instructions": body.get("instructions"),
        "usage": {
            "input_tokens": tokens,
            "output_tokens": 20,
            "total_tokens": tokens + 20,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    }
    events = [{"type": "response.created", "response": whole | {"status": "in_progress", "output": [], "usage": None}}]
    for index, item in enumerate(output):
        at = {"output_index": index, "item_id": item["id"]}
        empty = {"arguments": ""} if calls else {"content": []}
        events += [{"type": "response.output_item.added", "output_index": index, "item": item | empty}]
        if calls:
            events += [
                at | {"type": "response.function_call_arguments.delta", "delta": p} for p in halves(item["arguments"])
            ]
            events += [
                at
                | {
                    "type": "response.function_call_arguments.done",
                    "name": item["name"],
                    "arguments": item["arguments"],
                }
            ]
        else:
            at |= {"content_index": 0}
            part = item["content"][0]
            events += [at | {"type": "response.content_part.added", "part": part | {"text": ""}}]
            events += [at | {"type": "response.output_text.delta", "delta": p, "logprobs": []} for p in halves(text)]
            events += [at | {"type": "response.output_text.done", "text": text, "logprobs": []}]
            events += [at | {"type": "response.content_part.done", "part": part}]
        events += [{"type": "response.output_item.done", "output_index": index, "item": item}]
    events += [{"type": "response.completed", "response": whole}]
    return whole, named_events(e | {"sequence_number": n} for n, e in enumerate(events))


def messages(body, tokens):
    turns = []
    for message in (m for m in body["messages"] if m["role"] == "user"):
        blocks = message["content"] if isinstance(message["content"], list) else [{"text": message["content"]}]
        turns += [
            ("result", text_of(b.get("content"))) if b.get("type") == "tool_result" else ("user", text_of(b))
            for b in blocks
        ]
    text, calls = decide(body["model"], turns)
    content = [{"type": "tool_use", "id": new_id("toolu_"), "name": n, "input": a} for n, a in calls]
    stop = {"stop_reason": "tool_use" if calls else "end_turn", "stop_sequence": None}
    whole = stop | {
        "id": new_id("msg_"),
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": content or [{"type": "text", "text": text}],
        "usage": {"input_tokens": tokens, "output_tokens": 20},
    }
    events = [{"type": "message_start", "message": whole | {"content": [], "stop_reason": None}}]
    for index, block in enumerate(whole["content"]):
        if calls:
            empty = block | {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": p} for p in halves(json.dumps(block["input"]))]
        else:
            empty = block | {"text": ""}
            deltas = [{"type": "text_delta", "text": p} for p in halves(text)]
        events += [{"type": "content_block_start", "index": index, "content_block": empty}]
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events += [{"type": "content_block_stop", "index": index}]
    events += [{"type": "message_delta", "delta": stop, "usage": {"output_tokens": 20}}, {"type": "message_stop"}]
    return whole, named_events(events)


def serve(protocol):
    async def handle(request):
        raw = await request.read()
        body = json.loads(raw)
        stats = request.app[STATS]
        stats[body["model"]] = stats.get(body["model"], 0) + 1
        await asyncio.sleep(request.app[LATENCY])
        whole, stream = protocol(body, len(raw) // 4)
        if body.get("stream"):
            return web.Response(text="".join(stream), content_type="text/event-stream")
        return web.json_response(whole)

    return handle


async def show_stats(request):
    return web.json_response(request.app[STATS])


if __name__ == "__main__":
    app = web.Application()
    app[STATS] = {}
    app[LATENCY] = float(sys.argv[2]) / 1000 if len(sys.argv) > 2 else 0.0
    app.router.add_post("/v1/chat/completions", serve(chat))
    app.router.add_post("/v1/responses", serve(responses))
    app.router.add_post("/v1/messages", serve(messages))
    app.router.add_get("/stats", show_stats)
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), print=None, access_log=None)
