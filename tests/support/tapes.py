"""Recordings made by hand, and tapes over them."""

from playhead.experiment.tools import ToolRule
from playhead.secrets import Masker
from playhead.session.messages import Message, ModelRequest, ToolDefinition
from playhead.session.model import ModelCall, Session, ToolCall, Turn
from playhead.tape.journal import Journal
from playhead.tape.shelf import Shelf
from playhead.tape.tools import Call, Library, Tape


def call(tool, arguments=None, result=None, **fields):
    return ToolCall(tool=tool, arguments=arguments or {}, result=result, **fields)


def thinking(**schemas):
    """A model call, which starts a new wave of tool calls."""
    tools = [ToolDefinition(name, parameters=schema) for name, schema in schemas.items()]
    return ModelCall(request=ModelRequest("careful", tools=tools), reply=Message("assistant"))


def recording(*steps, id="own", input="Hello.", **fields):
    return Session(id=id, agent="desk", turns=[Turn(input=input, output="Done.", steps=list(steps))], **fields)


def tape_of(session, rules=None, cohort=(), history=(), servers=()):
    mask = Masker().value
    parsed = {name: ToolRule.model_validate(rule) for name, rule in (rules or {}).items()}
    library = Library(parsed, mask, Shelf([session, *cohort], mask), Shelf(history, mask), frozenset(servers))
    return Tape(session, Journal(session, [session.input]), library)


def ask(tape, tool, arguments=None, **fields):
    return tape.decide(Call(tool=tool, arguments=arguments or {}, route="hook", **fields))
