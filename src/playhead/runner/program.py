"""What to start for a case: a Python program, which can be forked from warm imports, or any other command."""

import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from playhead.experiment.agent import CommandAgent, FunctionAgent
from playhead.session.errors import UsageError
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

    def order(self, turns: list[str], session: Session) -> dict[str, Json]:
        if isinstance(self.agent, FunctionAgent):
            context = {"conversation_id": session.conversation_id or session.id, "attributes": session.attributes}
            return {"function": self.agent.function, "turns": turns, "context": context}
        command = [word for part in self.agent.command for word in _filled(part, turns)]
        if not self.is_forked:
            return {"exec": command}
        first, *rest = command[2:] if command[1] == "-u" else command[1:]
        return {"module": rest[0], "arguments": rest[1:]} if first == "-m" else {"script": first, "arguments": rest}


def program_of(agent: CommandAgent | FunctionAgent, folder: Path, environment: dict[str, str]) -> Program:
    if isinstance(agent, FunctionAgent):
        return Program(agent, _find(agent.python or sys.executable, folder, environment), True, True)
    path = _find(agent.command[0], folder, environment)
    if not _PYTHON.fullmatch(os.path.basename(path)):
        with open(path, "rb") as file:
            first_line = file.readline(256)
        return Program(agent, sys.executable, False, first_line.startswith(b"#!") and b"python" in first_line)
    first, *rest = [*agent.command[2 if agent.command[1:2] == ["-u"] else 1 :], ""]
    if first and not first.startswith("-") and "{" not in first and not (folder / first).exists():
        raise UsageError(f"The agent's script {first} is not in {folder}, which its command starts in.")
    if (first == "-m" and any(rest)) or (first and (folder / first).is_file()):
        return Program(agent, path, True, True)
    return Program(agent, sys.executable, False, not _WITHOUT_HOOKS & set(agent.command))


def _find(name: str, folder: Path, environment: dict[str, str]) -> str:
    found = shutil.which(str(folder / name) if "/" in name else name, path=environment.get("PATH"))
    if found is None:
        raise UsageError(f"The agent's command starts with {name!r}, which is not a program here. Give its path.")
    return found


def _filled(part: str, turns: list[str]) -> list[str]:
    if part == "{turns}":
        return turns
    values = {"{input}": turns[0] if turns else "", "{turns_json}": dump(turns)}
    return [re.sub(r"\{input\}|\{turns_json\}", lambda match: values[match[0]], part)]
