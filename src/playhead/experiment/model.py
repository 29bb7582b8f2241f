"""The `override`, `prompt` and `live` sections."""

from playhead.experiment.section import Section
from playhead.session.jsontext import Json


class Override(Section):
    model: str | dict[str, str] | None = None
    system_prompt: str | None = None
    input: str | list[str] | None = None
    params: dict[str, Json] = {}


class Prompt(Section):
    ignore: list[str] = []


class Live(Section):
    from_step: int | None = None
    max_spend: float | None = None
