"""Request parameters under one set of names, those of OpenAI chat."""

from pydantic.alias_generators import to_snake

from playhead.protocols.content import Body, as_list, as_object, objects, present
from playhead.session.jsontext import Json

# These say that the provider holds the earlier history, so the request shows only what is new.
CONTINUATIONS = ("previous_response_id", "conversation")

# What the providers accept, as against the settings of a framework that a span may list among them.
PROVIDER_PARAMS = {
    *("temperature", "top_p", "top_k", "max_tokens", "stop", "seed", "n", "frequency_penalty", "presence_penalty"),
    *("tool_choice", "parallel_tool_calls", "response_format", "response_schema", "response_json_schema"),
    *("reasoning_effort", "verbosity", "thinking", "thinking_config", "logit_bias", "logprobs", "top_logprobs"),
}
_DEFAULTS: dict[str, tuple[Json, ...]] = {
    "parallel_tool_calls": (True,),
    "frequency_penalty": (0,),
    "presence_penalty": (0,),
    "top_logprobs": (0,),
}
_ECHOED_DEFAULTS = _DEFAULTS | {
    "temperature": (1,),
    "top_p": (1,),
    "verbosity": ("medium",),
    "reasoning_effort": ("medium", "none"),
}

_READ_ELSEWHERE = {
    *("model", "messages", "input", "contents", "system", "instructions", "system_instruction"),
    *("tools", "functions", "mcp_servers", "web_search_options"),
}
_WITHOUT_EFFECT_ON_THE_REPLY = {
    *("stream", "stream_options", "store", "include", "metadata", "user", "safety_identifier", "service_tier"),
    *("prompt_cache_key", "prompt_cache_retention", "prompt_cache_options", "cache_control", "labels"),
}
_RENAMED = {
    "max_completion_tokens": "max_tokens",
    "max_output_tokens": "max_tokens",
    "stop_sequences": "stop",
    "candidate_count": "n",
    "function_call": "tool_choice",
    "output_format": "response_format",
}
_NESTED = {
    "text": {"format": "response_format", "verbosity": "verbosity"},
    "reasoning": {"effort": "reasoning_effort", "summary": "reasoning_summary"},
    "output_config": {"format": "response_format", "effort": "reasoning_effort"},
}
_NEUTRAL = {"tool_choice": "auto", "n": 1, "response_format": {"type": "text"}, "logprobs": False, "background": False}


def read_params(body: Body) -> Body:
    """The parameters that can change a reply, from a request body or a span's copy of its settings."""
    params: Body = {}
    for key, value in body.items():
        name = key if key.islower() else to_snake(key)
        if value is None or name in _READ_ELSEWHERE or name in _WITHOUT_EFFECT_ON_THE_REPLY:
            continue
        if name == "generation_config":
            params |= read_params(as_object(value))
        elif name == "tool_config" and (calling := as_object(_snake_keys(value).get("function_calling_config"))):
            params["tool_choice"] = _calling_mode(_snake_keys(calling))
        elif name in _NESTED and isinstance(value, dict):
            params |= present(**{_NESTED[name].get(inner, f"{name}_{inner}"): item for inner, item in value.items()})
        else:
            params[_RENAMED.get(name, name)] = value
    if "stop" in params:
        params["stop"] = as_list(params["stop"])
    if "tool_choice" in params:
        params |= _tool_choice(params["tool_choice"])
    if isinstance(params.get("response_format"), dict):
        params["response_format"] = _response_format(params["response_format"])
    return {name: value for name, value in params.items() if value not in ([], {}, _NEUTRAL.get(name))}


def is_default(name: str, value: Json, *, echoed: bool) -> bool:
    """Whether a recorded value could stand for a parameter that was left out."""
    return value in (_ECHOED_DEFAULTS if echoed else _DEFAULTS).get(name, ())


def _snake_keys(value: Json) -> Body:
    return {to_snake(key): item for key, item in as_object(value).items()}


def _calling_mode(calling: Body) -> Json:
    """Gemini's `tool_choice`."""
    mode, names = str(calling.get("mode") or "auto").lower(), as_list(calling.get("allowed_function_names"))
    if mode == "any" and len(names) == 1:
        return {"name": names[0]}
    return {"mode": mode, "allowed": names} if names else mode


def _tool_choice(choice: Json) -> Body:
    if not isinstance(choice, dict):
        return {"tool_choice": "required" if choice == "any" else choice}
    serial = {"parallel_tool_calls": False} if choice.get("disable_parallel_tool_use") else {}
    if name := next((holder["name"] for holder in objects([choice, choice.get("function")]) if "name" in holder), None):
        return {"tool_choice": {"type": "function", "function": {"name": name}}} | serial
    if choice.get("type") in ("auto", "any", "none"):
        return _tool_choice(choice["type"]) | serial
    return {"tool_choice": choice}


def _response_format(shape: Body) -> Body:
    if shape.get("type") != "json_schema":
        return shape
    schema = as_object(shape.get("json_schema")) or {key: value for key, value in shape.items() if key != "type"}
    return {"type": "json_schema", "json_schema": present(**schema)}


def flat_format(shape: Json) -> Json:
    """`response_format` as the protocols other than chat spell it."""
    schema = as_object(shape).get("json_schema")
    return {"type": "json_schema", **schema} if schema else shape


def forced_tool(choice: Json) -> str | None:
    return as_object(as_object(choice).get("function")).get("name")


def put(body: Body, path: str, value: Json) -> Body:
    """A copy of `body` with `value` at a dotted path. None removes what is there."""
    key, _, rest = path.partition(".")
    if rest:
        value = put(as_object(body.get(key)), rest, value) or None
    return body | {key: value} if value is not None else {name: item for name, item in body.items() if name != key}
