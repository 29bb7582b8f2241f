"""What to start for a case: a Python program, which can be forked from warm imports, or any other command."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from playhead.experiment.agent import CommandAgent, FunctionAgent
from playhead.runner.host import Host
from playhead.session.jsontext import Json, dump
from playhead.session.model import Session

_PYTHON = re.compile(r"python[\d.]*")
_WITHOUT_HOOKS = {"-I", "-E", "-S"}


@dataclass
class Program:
    agent: CommandAgent | FunctionAgent
    interpreter: str  # the launcher's: the agent's own, if it is forked
    is_forked: bool
    is_python: bool

    @property
    def takes_input(self) -> bool:
        return isinstance(self.agent, FunctionAgent) or has_placeholder(self.agent.command)

    def order(self, turns: list[str], session: Session) -> dict[str, Json]:
        if isinstance(self.agent, FunctionAgent):
            context = {"conversation_id": session.conversation_id or session.id, "attributes": session.attributes}
            return {"function": self.agent.function, "turns": turns, "context": context}
        command = [word for part in self.agent.command for word in _filled(part, turns)]
        if not self.is_forked:
            return {"exec": command}
        first, *rest = command[2:] if command[1] == "-u" else command[1:]
        return {"module": rest[0], "arguments": rest[1:]} if first == "-m" else {"script": first, "arguments": rest}


def program_of(agent: CommandAgent | FunctionAgent, host: Host, environment: dict[str, str]) -> Program:
    if isinstance(agent, FunctionAgent):
        return Program(agent, host.find(agent.python or host.python, environment), True, True)
    path = host.find(agent.command[0], environment)
    if not _PYTHON.fullmatch(os.path.basename(path)):
        return Program(agent, host.python, False, host.is_python_script(path))
    first, *rest = [*agent.command[2 if agent.command[1:2] == ["-u"] else 1 :], ""]
    is_script = bool(first) and not first.startswith("-") and "{" not in first and host.has_file(first)
    if is_script or (first == "-m" and any(rest)):
        return Program(agent, path, True, True)
    return Program(agent, host.python, False, not _WITHOUT_HOOKS & set(agent.command))


def has_placeholder(command: Sequence[str]) -> bool:
    return any(name in word for word in command for name in ("{turns}", "{input}", "{turns_json}"))


def _filled(part: str, turns: list[str]) -> list[str]:
    if part == "{turns}":
        return turns
    values = {"{input}": turns[0] if turns else "", "{turns_json}": dump(turns)}
    return [re.sub(r"\{input\}|\{turns_json\}", lambda match: values[match[0]], part)]
