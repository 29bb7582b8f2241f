"""The same agent as a web service, on the port given. It passes baggage on, and keeps no state."""

import contextvars
import sys

import httpx2
from aiohttp import web
from openai import AsyncOpenAI
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from shop import agent

baggage = contextvars.ContextVar("baggage")


async def pass_on(request):
    request.headers["baggage"] = baggage.get()


client = AsyncOpenAI(http_client=httpx2.AsyncClient(event_hooks={"request": [pass_on]}))
model = OpenAIChatModel("thrifty", provider=OpenAIProvider(openai_client=client))


async def chat(request):
    baggage.set(request.headers["baggage"])
    return web.Response(text=(await agent.run((await request.json())["input"], model=model)).output)


app = web.Application()
app.router.add_post("/", chat)
web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), print=None)
