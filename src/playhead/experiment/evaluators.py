"""The `evaluators` section. `playhead.evaluate.spec` reads each entry."""

from typing import TypeAlias

from playhead.session.jsontext import Json

EvaluatorSpec: TypeAlias = str | dict[str, Json]
