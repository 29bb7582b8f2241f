"""The `agent`, `hooks` and `network` sections."""

from playhead.experiment.section import Section
from playhead.experiment.service import ServiceAgent


class CommandAgent(Section):
    command: list[str]
    env: dict[str, str] = {}


class FunctionAgent(Section):
    function: str
    python: str | None = None
    env: dict[str, str] = {}


class Hooks(Section):
    functions: list[str] = []
    disable: list[str] = []


class Network(Section):
    allow: list[str] = []


Agent = CommandAgent | FunctionAgent | ServiceAgent
