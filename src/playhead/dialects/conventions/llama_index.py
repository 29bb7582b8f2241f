"""OpenInference's spans for LlamaIndex, which mark every method of a model as a call, and hold reprs of messages."""

from typing import TYPE_CHECKING

from playhead.dialects.dialect import Dialect, Kind
from playhead.session.jsontext import Json
from playhead.session.span import Span

if TYPE_CHECKING:
    from playhead.dialects.node import Node

_SCOPE = "openinference.instrumentation.llama_index"


def _classify(span: Span) -> Kind | None:
    return "other" if span.scope == _SCOPE and "._prepare" in span.name else None


def _translate(node: "Node") -> dict[str, Json]:
    if node.span.scope != _SCOPE or node.kind != "model":
        return {}
    return {f"{side}.value": None for side in ("input", "output") if f"llm.{side}_messages.*" in node.layout.spread}


DIALECT = Dialect(
    name="LlamaIndex",
    prefixes=("openinference.",),
    scopes=(_SCOPE,),
    hides_defaults=True,
    classify=_classify,
    translate=_translate,
)
