"""A model span as a `ModelCall`."""

from msgspec import Struct

from playhead.dialects.conventions import DIALECTS
from playhead.dialects.failures import read_failure
from playhead.dialects.history import Histories, Prompt, is_unrecorded, read_system, read_tools
from playhead.dialects.node import Node
from playhead.dialects.replies import finish_reason, read_reply, read_usage
from playhead.dialects.spread import Spread, nest
from playhead.dialects.values import Damage, decode, is_cut_json, is_object_repr, number, placeholder_in, structure
from playhead.protocols import PART_BREAK, Reply, read_params
from playhead.protocols.content import Body, as_list, as_object, string
from playhead.session.jsontext import Json, dump
from playhead.session.messages import Message, ModelRequest, ToolDefinition, Usage
from playhead.session.model import ModelCall

# Frameworks record their own settings among the parameters. These are the ones that reach a provider.
_PARAMS = {
    *("temperature", "top_p", "top_k", "max_tokens", "stop", "seed", "n", "frequency_penalty", "presence_penalty"),
    *("tool_choice", "parallel_tool_calls", "response_format", "logprobs", "top_logprobs", "logit_bias", "verbosity"),
    *("reasoning_effort", "reasoning_summary", "thinking", "thinking_config", "truncation", "max_tool_calls"),
    *("previous_response_id", "conversation", "response_mime_type", "response_schema", "response_json_schema"),
}


_HIDE_DEFAULTS = tuple(scope for dialect in DIALECTS if dialect.hides_defaults for scope in dialect.scopes)


class ModelReading(Struct, eq=False):
    node: Node
    call: ModelCall
    prompt: Prompt | None = None  # what is known of the history, even where that is too little for the request
    request_damage: Damage | None = None
    reply_damage: Damage | None = None
    cut_length: int | None = None  # of an attribute that was cut, and so of any other that was
    output_tools: tuple[str, ...] = ()  # a call to one of these is the agent's answer


def read_model(node: Node, histories: Histories) -> ModelReading:
    span, facts = node.span, node.facts
    call = ModelCall(
        provider=string(facts.get("provider")),
        served_model=string(facts.get("served_model")),
        response_id=string(facts.get("response_id")),
        usage=span_usage(node),
        cost=number(facts["cost"]) if "cost" in facts else None,
        error=read_failure(node)[0],
        start_ns=span.start_ns,
        end_ns=span.end_ns,
        trace_id=span.trace_id,
        span_id=span.span_id,
    )
    reading = ModelReading(node, call)
    if "finish_reason" in facts:
        call.finish_reason = finish_reason(facts["finish_reason"])
    if "output_tools" in facts:
        reading.output_tools = tuple(map(str, as_list(facts["output_tools"])))
    response = _read_output(reading)
    _read_input(reading, histories)
    call.request = _request(reading, response if response.get("object") == "response" else {})
    call.request.params_partial = span.scope.startswith(_HIDE_DEFAULTS)
    if facts.get("cut"):
        reading.request_damage = reading.reply_damage = "truncated"
    return reading


def span_usage(node: Node) -> Usage:
    facts = node.facts
    if "input_tokens" not in facts and "output_tokens" not in facts:
        return read_usage(structure(facts["usage"])) if "usage" in facts else Usage()
    return Usage(
        _tokens(facts.get("input_tokens")),
        _tokens(facts.get("output_tokens")),
        _tokens(facts.get("cache_read_tokens")),
        _tokens(facts.get("cache_write_tokens")),
    )


def _tokens(value: Json) -> int | None:
    return None if value is None or (found := number(value)) is None else int(found)


def _read_output(reading: ModelReading) -> Body:
    """Take the reply from the first sound copy. Return that copy, where it is an object."""
    plain = None
    for copy in reading.node.copies("output"):
        value = structure(copy)
        text = copy if isinstance(copy, str) else dump(copy.flat() if isinstance(copy, Spread) else copy)
        damage = placeholder_in(text)
        if reply := read_reply(value):
            if not is_unrecorded(reply.message):
                _take_reply(reading, reply, damage)
                if not damage:
                    return as_object(value)
        elif isinstance(copy, str):
            if is_cut_json(copy):
                damage, reading.cut_length = "truncated", len(copy)
            reading.reply_damage = reading.reply_damage or damage
            if not damage and plain is None and copy not in ("", "{}", "[]", "null") and not is_object_repr(copy):
                plain = value if isinstance(value, str) else copy
    if plain is not None and reading.call.reply is None:
        _take_reply(reading, Reply(Message("assistant", plain)), None)
    return {}


def _take_reply(reading: ModelReading, reply: Reply, damage: Damage | None) -> None:
    call = reading.call
    call.reply, reading.reply_damage = reply.message, damage
    call.served_model = call.served_model or reply.model
    call.response_id = call.response_id or reply.id
    if reply.message.calls:  # whatever the span says: several say "stop"
        call.finish_reason = "tool_calls"
    elif not call.finish_reason and reply.finish_reason:
        call.finish_reason = finish_reason(reply.finish_reason)
    if call.usage.input_tokens is None and call.usage.output_tokens is None:
        call.usage = reply.usage


def _read_input(reading: ModelReading, histories: Histories) -> None:
    """A provider's request body is the best copy. Next come the producer's own messages, flattened or not."""
    node, plain = reading.node, None
    dropped = bool(node.span.dropped_attributes)
    for copy in node.copies("input"):
        if isinstance(copy, Spread):
            prompt = histories.read_spread(copy, may_lack_start=dropped)
            # Some SDKs drop the newest attributes. Then the reply, which is set last, is gone too.
            if prompt and dropped and reading.call.reply is None:
                prompt.whole = False
            if prompt and _worth(prompt) >= _worth(reading.prompt):
                reading.prompt = prompt
        elif prompt := histories.read(copy):
            if _worth(prompt) > _worth(reading.prompt):
                reading.prompt = prompt
            if prompt.params is not None and not prompt.damage:
                break
        elif isinstance(copy, str) and copy not in ("", "{}", "[]", "null"):
            if is_cut_json(copy):
                reading.request_damage, reading.cut_length = "truncated", len(copy)
            elif damage := placeholder_in(copy):
                reading.request_damage = damage
            elif plain is None and isinstance(text := decode(copy), str):
                plain = text
    if reading.prompt:
        reading.request_damage = reading.prompt.damage
    elif plain is not None:  # a completion's prompt, or just the question: there is no telling which
        reading.prompt = Prompt([Message("user", plain)], whole=False)


def _worth(prompt: Prompt | None) -> tuple[bool, ...]:
    return (not prompt.unrecorded, prompt.whole, not prompt.damage, prompt.params is not None) if prompt else ()


def _request(reading: ModelReading, echo: Body) -> ModelRequest:
    node, facts, prompt = reading.node, reading.node.facts, reading.prompt
    request = ModelRequest(string(facts.get("model")))
    if prompt and prompt.whole and not prompt.unrecorded:
        request.system, request.messages, request.tools = prompt.system, prompt.messages, prompt.tools
        if prompt.params is not None:
            request.model, request.params = prompt.model, prompt.params
            return request
    settings = _settings(node)
    request.model = request.model or string(settings.get("model")) or reading.call.served_model
    given = facts.get("system", echo.get("instructions") or settings.get("system"))
    if given and (system := read_system(given)) and system not in (request.system or ""):
        request.system = PART_BREAK.join(filter(None, (request.system, system)))
        reading.request_damage = reading.request_damage or placeholder_in(system)
    if request.tools is None:
        request.tools = _tools(node, settings, echo)
    if echo and ("id" in settings or not node.has("params")):
        settings, request.params_echoed = echo, True
    elif "default_params" in facts:
        settings, request.params_echoed = as_object(structure(facts["default_params"])) | settings, True
    if settings:
        params = read_params(settings).items()
        request.params = {name: value for name, value in params if name in _PARAMS and value != "Infinity"}
    return request


def _settings(node: Node) -> Body:
    settings: Body = {}
    for copy in node.copies("params"):
        if not isinstance(copy, Spread):
            settings = as_object(structure(copy)) | settings
        elif copy.names != ["gen_ai.request.model"]:
            settings = {name.replace(".", "_"): structure(value) for name, value in copy.flat().items()} | settings
    return settings


def _tools(node: Node, settings: Body, echo: Body) -> list[ToolDefinition] | None:
    listed = settings.get("tools", settings.get("functions", echo.get("tools")))
    for copy in node.copies("tools"):
        if isinstance(copy, Spread):
            if listed is not None or 0 not in copy.entries():
                continue
            entries = (as_object(nest(entry)) for entry in copy.entries().values())
            copy = [as_object(entry.get("tool")).get("json_schema", entry) for entry in entries]
        if (tools := read_tools(copy)) is not None:
            return tools
    return read_tools(listed)
