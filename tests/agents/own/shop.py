"""Tools that log each real call, and whose results only a recording can repeat."""

import json
import os
import random


def log(tool, **arguments):
    with open(os.environ["TOOL_LOG"], "a") as file:
        file.write(json.dumps({"tool": tool, "arguments": arguments}) + "\n")


def lookup_order(order_id: str) -> dict:
    """Look up an order."""
    log("lookup_order", order_id=order_id)
    return {"status": "final_sale" if order_id.endswith("5") else "delivered", "seen": random.randrange(10**9)}


def issue_refund(order_id: str, amount: float) -> dict:
    """Pay money back."""
    log("issue_refund", order_id=order_id, amount=amount)
    return {"refund_id": f"R-{random.randrange(10**9)}"}


def trace_over_http():
    from opentelemetry import trace
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    return provider
