"""The agent that both sides replay: PydanticAI, with the refund desk's tools."""

import os
import sys

import desk
from pydantic_ai import Agent

agent = Agent(
    "openai-chat:thrifty",
    instructions=desk.INSTRUCTIONS,
    tools=[desk.lookup_order, desk.search_policy, desk.issue_refund],
)


def reply(text):
    return agent.run_sync(text).output


if __name__ == "__main__":
    if "RECORD" in os.environ:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
        from pydantic_ai import InstrumentationSettings

        provider = TracerProvider()
        provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        Agent.instrument_all(InstrumentationSettings(tracer_provider=provider))
    for text in sys.argv[1:]:
        print(reply(text))
