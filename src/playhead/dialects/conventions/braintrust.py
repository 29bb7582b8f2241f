"""The attributes that Braintrust reads from OpenTelemetry spans."""

from playhead.dialects.dialect import Dialect, Kind
from playhead.dialects.values import structure
from playhead.protocols.content import as_object
from playhead.session.span import Span

_KINDS: dict[str, Kind] = {"llm": "model", "tool": "tool", "task": "chain", "function": "chain", "score": "other"}


def _classify(span: Span) -> Kind | None:
    return _KINDS.get(str(as_object(structure(span.attributes.get("braintrust.span_attributes"))).get("type")))


DIALECT = Dialect(
    name="Braintrust",
    rank=46,
    prefixes=("braintrust.",),
    fields={
        "conversation": tuple(f"braintrust.metadata.{key}_id" for key in ("conversation", "thread", "session")),
        "tags": ("braintrust.tags",),
        "input": ("braintrust.input_json", "braintrust.input"),
        "output": ("braintrust.output_json", "braintrust.output"),
        "params": ("braintrust.metadata",),
        "usage": ("braintrust.metrics",),
    },
    classify=_classify,
)
