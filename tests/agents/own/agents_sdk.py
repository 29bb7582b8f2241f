"""The OpenAI Agents SDK with a handoff, a sub-agent, or history kept by the provider, as $HABIT says."""

import asyncio
import os
import sys
import uuid

import shop
from agents import Agent, Runner, function_tool, set_trace_processors
from openinference.instrumentation import using_session
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

set_trace_processors([])
OpenAIAgentsInstrumentor().instrument(tracer_provider=shop.trace_over_http())
tools = [function_tool(shop.lookup_order), function_tool(shop.issue_refund)]
clerk = Agent(name="clerk", model="large", instructions="You work at a shop.", tools=tools)
agent = {
    "handoff": Agent(name="triage", model="large", instructions="Route it.", handoffs=[clerk]),
    "sub-agent": Agent(
        name="boss", model="large", instructions="Route it.", tools=[clerk.as_tool("ask_clerk", "Ask.")]
    ),
    "chained": clerk,
}[os.environ["HABIT"]]


async def main():
    previous = None
    with using_session(uuid.uuid4().hex):
        for text in sys.argv[1:]:
            result = await Runner.run(
                agent, text, previous_response_id=previous, auto_previous_response_id=agent is clerk
            )
            previous = result.last_response_id
            print(result.final_output)


asyncio.run(main())
