"""LangChain, with a retriever that the code calls and an async tool."""

import asyncio
import random
import sys

import shop
from langchain.agents import create_agent
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import chain
from langchain_openai import ChatOpenAI
from openinference.instrumentation.langchain import LangChainInstrumentor


class Policies(BaseRetriever):
    def _get_relevant_documents(self, query):
        shop.log("Policies", query=query)
        return [Document(f"Rule {random.randrange(10**9)}", metadata={"page": 1})]


async def lookup_order(order_id: str) -> dict:
    """Look up an order."""
    return shop.lookup_order(order_id)


@chain
async def answer(text):
    (rule,) = await Policies().ainvoke(text)
    prompt = f"{rule.page_content}, page {rule.metadata['page']}"
    agent = create_agent(
        ChatOpenAI(model="large", streaming=True), [lookup_order, shop.issue_refund], system_prompt=prompt
    )
    return (await agent.ainvoke({"messages": [("user", text)]}))["messages"][-1].content


LangChainInstrumentor().instrument(tracer_provider=shop.trace_over_http())
print(asyncio.run(answer.ainvoke(sys.argv[1])))
