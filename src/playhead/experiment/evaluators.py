"""The `evaluators` section."""

from typing import TypeAlias

from playhead.session.jsontext import Json

EvaluatorSpec: TypeAlias = str | dict[str, Json]
