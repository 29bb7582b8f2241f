"""The experiment's `override`, laid over a request."""

from playhead.experiment.model import Override
from playhead.protocols import Protocol
from playhead.protocols.content import Body
from playhead.session.differences import child_pointer


class Overrides:
    """The system prompt is replaced in the first request, and wherever that prompt recurs. Sub-agents keep theirs."""

    def __init__(self, override: Override) -> None:
        self._override = override
        self._main_prompt: str | None = None

    def apply(self, protocol: Protocol, body: Body) -> tuple[Body, list[str]]:
        """Also return the paths of the fields that were changed."""
        override, changed = self._override, []
        if (model := override.model_for(body.get("model"))) != body.get("model"):
            body, changed = body | {"model": model}, ["/model"]
        if override.system_prompt is not None:
            prompt = "".join(filter(str.isalpha, protocol.read_request(body).system or ""))  # clocks change
            self._main_prompt = prompt if self._main_prompt is None else self._main_prompt
            if prompt == self._main_prompt:
                body = protocol.with_system(body, override.system_prompt)
                changed.append("/system")
        for name, value in override.params.items():
            body = protocol.with_param(body, name, value)
            changed.append(child_pointer("/params", name))
        return body, changed
