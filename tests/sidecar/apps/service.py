"""A web-service agent that asks the proxy's tool endpoint for a balance twice a turn.

    service.py PORT PROXY_URL all|first|none     which of those calls pass the request's baggage on

A turn that says "meet N" waits until N turns are in progress at once.
"""

import asyncio
import json
import sys

import aiohttp
from aiohttp import web

port, proxy, propagation = sys.argv[1:]
seen = {"active": 0, "most": 0, "requests": []}
met = asyncio.Event()


async def balance(request, account, with_baggage):
    headers = {"baggage": request.headers["baggage"]} if with_baggage else {}
    async with aiohttp.request("GET", f"{proxy}/http/bank/balance/{account}", headers=headers) as response:
        return await response.text()


async def chat(request):
    body = await request.json()
    seen["requests"].append({"body": body, "tenant": request.headers.get("X-Tenant"), "query": dict(request.query)})
    words = body["input"].split()
    seen["active"] += 1
    seen["most"] = max(seen["most"], seen["active"])
    try:
        if words[0] == "crash":
            raise web.HTTPInternalServerError(text="it broke")
        if words[0] == "bypass":
            return web.json_response({"reply": {"text": "done elsewhere"}})
        first = await balance(request, "main", propagation != "none")
        if words[0] == "meet":
            if seen["active"] >= int(words[1]):
                met.set()
            await met.wait()
        await asyncio.sleep(1.5 if words[0] == "slow" else 0.01)
        forgets = propagation == "none" or (propagation == "first" and words[0] == "forget")
        answer = f"{first} then {await balance(request, 'main', not forgets)}"
    finally:
        seen["active"] -= 1
    if request.path == "/stream":
        events = [{"thread": "t-1"}, *({"delta": letter} for letter in answer)]
        text = "".join(f"data: {json.dumps(event)}\n\n" for event in events) + "data: [DONE]\n\n"
        return web.Response(text=text, content_type="text/event-stream")
    return web.json_response({"reply": {"text": answer}})


async def report(request):
    return web.json_response(seen)


app = web.Application()
app.add_routes([web.post("/chat", chat), web.post("/stream", chat), web.get("/seen", report)])
web.run_app(app, host="127.0.0.1", port=int(port), print=None, shutdown_timeout=0.1)
