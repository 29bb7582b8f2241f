"""The `agent`, `hooks` and `network` sections."""

import pkgutil
import re
from typing import Annotated

from pydantic import AfterValidator, Field

from playhead.experiment.section import Section
from playhead.experiment.service import ServiceAgent
from playhead.hooks import frameworks


def _import_path(text: str) -> str:
    if not re.fullmatch(r"([^=]+=)?[\w.]+:[\w.]+", text):
        raise ValueError("write `module:function`, or `tool_name=module:function` where the names differ")
    return text


def _function(text: str) -> str:
    if not re.fullmatch(r".+:\w+", text):
        raise ValueError("write `module:function` or `file.py:function`")
    return text


def _hook_name(name: str) -> str:
    known = [found.name for found in pkgutil.iter_modules(frameworks.__path__)]
    if name not in known:
        raise ValueError(f"there is no hook {name!r}. The hooks: {', '.join(known)}")
    return name


def _address(text: str) -> str:
    port = text.rpartition(":")[2]
    if (":" in text and not (port.isdecimal() and 0 < int(port) < 65536)) or (
        port == text and re.match(r"\w+\.", text)
    ):
        raise ValueError("write `host:port`, as in `db.internal:5432`, or the path of a Unix socket")
    return text


class CommandAgent(Section):
    command: list[str] = Field(min_length=1)
    env: dict[str, str] = {}


class FunctionAgent(Section):
    function: Annotated[str, AfterValidator(_function)]
    python: str | None = None
    env: dict[str, str] = {}


class Hooks(Section):
    functions: list[Annotated[str, AfterValidator(_import_path)]] = []
    disable: list[Annotated[str, AfterValidator(_hook_name)]] = []

    @property
    def named(self) -> dict[str, str]:
        """Each function's import path, by the name of its tool."""
        pairs = (entry.rpartition("=") for entry in self.functions)
        return {name or re.split("[:.]", target)[-1]: target for name, _, target in pairs}


class Network(Section):
    allow: list[Annotated[str, AfterValidator(_address)]] = []


Agent = CommandAgent | FunctionAgent | ServiceAgent
