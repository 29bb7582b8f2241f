"""The `override`, `prompt` and `live` sections."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from playhead.experiment.section import Section
from playhead.session.jsontext import Json

_NOT_PARAMETERS = {"model", "messages", "input", "contents", "system", "instructions", "tools", "stream"}


def _only_parameters(params: dict[str, Json]) -> dict[str, Json]:
    if clash := sorted(params.keys() & _NOT_PARAMETERS):
        raise ValueError(f"`{clash[0]}` is not a parameter. `override` has `model`, `system_prompt` and `input`")
    return params


def _narrow(pattern: re.Pattern[str]) -> re.Pattern[str]:
    if pattern.fullmatch(""):
        raise ValueError(f"{pattern.pattern!r} matches empty text too. Use + in place of * or ?")
    return pattern


class Override(Section):
    model: str | dict[str, str] | None = None  # one for every request, or old name -> new name
    system_prompt: str | None = None
    input: str | list[str] | None = None
    params: Annotated[dict[str, Json], AfterValidator(_only_parameters)] = {}  # null removes one

    def model_for(self, asked: str | None) -> str | None:
        return self.model.get(asked or "", asked) if isinstance(self.model, dict) else self.model or asked


class Prompt(Section):
    ignore: list[Annotated[re.Pattern[str], AfterValidator(_narrow)]] = []


class Price(Section):
    """US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class Live(Section):
    from_step: int | None = Field(None, ge=1)
    max_spend: float | None = Field(None, ge=0)  # US dollars
    prices: dict[str, Price] = {}
    max_steps: int = Field(40, ge=1)  # live model calls in a row that the agent does not see
