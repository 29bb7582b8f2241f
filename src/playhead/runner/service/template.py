"""The placeholders in a service's URL, headers and body. A value is put in once, so a user's braces stay text."""

import os
import re
from collections.abc import Callable
from urllib.parse import quote

from playhead.experiment.service import ServiceAgent
from playhead.session import jsontext
from playhead.session.errors import UsageError
from playhead.session.jsontext import Json

_PLACEHOLDER = re.compile(r"\{([a-z_]+(?:\.[\w.-]+)?)\}", re.IGNORECASE)
_NAMES = ("input", "conversation_id", "history", "messages")
_HEADER_SAFE = "".join(map(chr, range(0x20, 0x7F)))


def check(agent: ServiceAgent) -> None:
    names = _PLACEHOLDER.findall(jsontext.dump([agent.url, agent.headers, agent.body]))
    for name in names:
        scope, _, key = name.partition(".")
        if scope == "env" and key not in os.environ:
            raise UsageError(f"`agent` uses {{{name}}}, but {key} is not set in the environment.")
        if name not in _NAMES and not (key and scope in ("env", "attributes")):
            known = ", ".join(f"{{{each}}}" for each in (*_NAMES, "attributes.NAME", "env.NAME"))
            raise UsageError(f"`agent` uses {{{name}}}, which is no placeholder. They are {known}.")
    if not {"input", "messages"} & set(names):
        raise UsageError("`agent` never sends the user's turn. Put {input} or {messages} in its `body` or `url`.")


class Template:
    """Each method raises KeyError for an attribute that the session lacks."""

    def __init__(self, values: dict[str, Json], attributes: dict[str, Json]) -> None:
        self._values = values | {f"attributes.{name}": value for name, value in attributes.items()}

    def url(self, template: str) -> str:
        return self._text(template, lambda text: quote(text, safe=""))

    def header(self, template: str) -> str:
        return self._text(template, lambda text: quote(text, safe=_HEADER_SAFE))

    def body(self, template: Json) -> Json:
        """A placeholder that is a whole string keeps its value's type."""
        if isinstance(template, dict):
            return {key: self.body(item) for key, item in template.items()}
        if isinstance(template, list):
            return [self.body(item) for item in template]
        if not isinstance(template, str):
            return template
        whole = _PLACEHOLDER.fullmatch(template)
        return self._value(whole[1]) if whole else self._text(template, str)

    def _text(self, template: str, escape: Callable[[str], str]) -> str:
        return _PLACEHOLDER.sub(lambda match: escape(jsontext.as_text(self._value(match[1]))), template)

    def _value(self, name: str) -> Json:
        return os.environ[name.removeprefix("env.")] if name.startswith("env.") else self._values[name]
