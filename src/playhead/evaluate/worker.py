"""The process in which users' evaluators run. It answers each line of JSON on standard input with one line."""

import functools
import inspect
import os
import signal
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from playhead.evaluate.builtins import bind_builtin
from playhead.evaluate.contract import Abstain
from playhead.evaluate.results import Results, from_exception, from_returned
from playhead.evaluate.spec import Spec
from playhead.evaluate.subject import decode
from playhead.evaluate.target import Description, bind_function
from playhead.session.errors import UsageError
from playhead.session.jsontext import Json

if TYPE_CHECKING:
    import asyncio

_GRACE_SECONDS = 5


class Load(Struct, tag=True):
    specs: list[Spec]


class Loaded(Struct):
    descriptions: list[Description] = []
    error: str | None = None


class Call(Struct, tag=True):
    index: int  # among the specs loaded so far
    subject: dict[str, Json]
    timeout: float


def main() -> None:
    # Whatever an evaluator or its children print goes to standard error, and they can't read our requests.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    sys.path.insert(0, os.getcwd())
    folder = Path.cwd()
    functions: list[Callable[..., object]] = []
    for line in requests:
        request = msgspec.json.decode(line, type=Load | Call)
        reply = _load(request, folder, functions) if isinstance(request, Load) else _call(request, functions)
        replies.write(msgspec.json.encode(reply) + b"\n")
        replies.flush()
    os._exit(0)  # a thread that an evaluator left running must not keep the process alive


def _load(request: Load, folder: Path, functions: list[Callable[..., object]]) -> Loaded:
    try:
        bound = [(bind_function if ":" in spec.target else bind_builtin)(spec, folder) for spec in request.specs]
    except UsageError as error:
        return Loaded(error=str(error))
    functions += [function for function, _ in bound]
    return Loaded([description for _, description in bound])


def _call(request: Call, functions: list[Callable[..., object]]) -> Results:
    signal.alarm(int(request.timeout) + _GRACE_SECONDS)  # ends this process even if its parent was killed
    try:
        first, extras = decode(request.subject)
        returned = functions[request.index](first, **extras)
        return from_returned(_loop().run_until_complete(returned) if inspect.isawaitable(returned) else returned)
    except BaseException as error:
        results = from_exception(error)
        if not isinstance(error, Abstain):
            frames = traceback.extract_tb(error.__traceback__)[1:]
            results[""].details["traceback"] = [f"{Path(at.filename).name}:{at.lineno} in {at.name}" for at in frames]
        return results
    finally:
        signal.alarm(0)


@functools.cache
def _loop() -> "asyncio.AbstractEventLoop":
    """One loop for every call, since a client made at import time binds to the first that uses it."""
    import asyncio

    return asyncio.new_event_loop()
