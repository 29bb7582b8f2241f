"""PydanticAI with structured output, or with an output function that pays, as $HABIT says."""

import os
import sys

import shop
from pydantic import BaseModel
from pydantic_ai import Agent


class Ruling(BaseModel):
    order_id: str
    amount: float


shop.trace_over_http()
Agent.instrument_all()
output_type = Ruling if os.environ["HABIT"] == "structured" else shop.issue_refund
agent = Agent(
    "openai-chat:large", instructions="You work at a shop.", tools=[shop.lookup_order], output_type=output_type
)
print(agent.run_sync(sys.argv[1]).output)
