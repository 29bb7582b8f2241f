"""Small sessions, and scoring them."""

import contextlib
import textwrap
from pathlib import Path

from playhead.evaluate import load_panel
from playhead.session.model import Session, ToolCall, Turn


def session(output="Refunded (R-1).", *steps, input="Refund A-1.", **fields):
    return Session(id="s1", agent="desk", turns=[Turn(input=input, output=output, steps=list(steps))], **fields)


def tool(name, result="ok", error=None, **arguments):
    return ToolCall(tool=name, arguments=arguments, result=result, error=error)


def write(name, source):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(source))
    return path


def panel(*specs):
    return contextlib.closing(load_panel(specs, Path.cwd()))


async def scores(specs, subject=None, **extras):
    with panel(*specs) as loaded:
        return {score.name: score for score in await loaded.score(subject or session(), **extras)}


async def score(spec, subject=None, **extras):
    (only,) = (await scores([spec], subject, **extras)).values()
    return only
