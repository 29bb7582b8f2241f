"""Comparing everything of two requests but their history: the model, system prompt, tools and parameters."""

import math
import re

from playhead.protocols.params import CONTINUATIONS, PROVIDER_PARAMS, is_default
from playhead.session.differences import child_pointer, differences, pointer_parts
from playhead.session.jsontext import Json, canonical
from playhead.session.messages import ModelRequest, ToolDefinition
from playhead.session.model import ModelCall
from playhead.session.replay import Difference
from playhead.tape.model.findings import Findings
from playhead.tape.model.masks import Masks

_SNAPSHOT = re.compile(r"-(\d{4}-\d\d-\d\d|\d{8}|\d{3,4})$")
_ROUTING = re.compile(r"^(?:[\w-]+[/:])+")  # "openai/gpt-5" is sent as "gpt-5"
# Nearly every producer that records requests keeps these, so one that is absent from the spans was not sent.
_ALWAYS_RECORDED = ("temperature", "top_p", "max_tokens")
# Frameworks add or remove these on the way to a provider, after the span has taken its copy of the schema.
_DECORATION = ("$schema", "title", "additionalProperties", "propertyOrdering", "property_ordering", "strict")


def compare_settings(call: ModelCall, recorded: ModelRequest, actual: ModelRequest, masks: Masks) -> Findings:
    """`recorded` is the call's request, masked."""
    findings = Findings()
    _model(call, actual.model, findings)
    if recorded.system is None:
        findings.unrecorded("/system", actual.system)
    elif masks.ignoring(recorded.system) != masks.ignoring(actual.system or ""):
        findings.different.append(Difference("/system", recorded.system, actual.system or ""))
    if recorded.tools is None:
        findings.unrecorded("/tools", actual.tools)
    else:
        _tools(recorded.tools, actual.tools or [], masks, findings)
    _params(recorded, actual.params, findings)
    return findings


def _model(call: ModelCall, actual: str | None, findings: Findings) -> None:
    recorded = call.request.model or call.served_model
    is_echo = call.request.params_echoed or not call.request.model
    if recorded is None:
        findings.unrecorded("/model", actual)
    elif actual is None or (is_echo and recorded != actual == _SNAPSHOT.sub("", recorded)):
        findings.unchecked.append("/model")
    elif actual not in (recorded, _ROUTING.sub("", recorded)):
        findings.different.append(Difference("/model", recorded, actual))


def _tools(recorded: list[ToolDefinition], actual: list[ToolDefinition], masks: Masks, findings: Findings) -> None:
    before, now = ({tool.name: tool for tool in tools} for tools in (recorded, actual))
    for name in before | now:
        path = child_pointer("/tools", name)
        if name not in now:
            findings.different.append(Difference(path, recorded=name, absent="actual"))
        elif name not in before:
            findings.different.append(Difference(path, actual=name, absent="recorded"))
        elif before[name] != now[name]:
            _tool(before[name], now[name], path, masks, findings)


def _tool(recorded: ToolDefinition, actual: ToolDefinition, path: str, masks: Masks, findings: Findings) -> None:
    was, now = recorded.description or "", actual.description or ""
    if recorded.description is None and recorded.parameters is None:
        findings.unrecorded(f"{path}/description", now)
    elif masks.ignoring(was) != masks.ignoring(now):
        findings.different.append(Difference(f"{path}/description", was, now))
    if recorded.parameters is None:
        findings.unrecorded(f"{path}/parameters", actual.parameters)
    else:
        schemas = masks.ignoring([recorded.parameters, actual.parameters or {}])
        _schema(schemas[0], schemas[1], f"{path}/parameters", findings)


def _schema(recorded: Json, actual: Json, path: str, findings: Findings) -> None:
    for difference in differences(recorded, actual, path):
        holder, keyword = pointer_parts(difference.path)[-2:]
        if holder != "properties" and difference.absent and keyword in _DECORATION:
            findings.unchecked.append(f"{path}: {keyword}")
        elif keyword != "type" or str(difference.recorded).lower() != str(difference.actual).lower():
            findings.different.append(difference)


def _params(recorded: ModelRequest, actual: dict[str, Json], findings: Findings) -> None:
    findings.unchecked.append("/params")
    for name in recorded.params | actual:
        path, was, now = child_pointer("/params", name), recorded.params.get(name), actual.get(name)
        if name in CONTINUATIONS or _same(was, now):
            continue
        if was is None and name in _ALWAYS_RECORDED and recorded.model and not recorded.params_partial:
            findings.different.append(Difference(path, actual=now, absent="recorded"))
        elif was is None:
            findings.unknown.append(path)
        elif now is None:
            # Spans hold a framework's own settings too, and a response's echo holds the provider's defaults.
            if name in PROVIDER_PARAMS and not is_default(name, was, echoed=recorded.params_echoed):
                findings.different.append(Difference(path, recorded=was, absent="actual"))
        elif name == "response_format":
            _format(was, now, path, findings)
        else:
            findings.different += differences(was, now, path)


def _format(recorded: Json, actual: Json, path: str, findings: Findings) -> None:
    """Many spans give the kind of output and not its schema."""
    inner = Findings()
    _schema(recorded, actual, path, inner)
    if isinstance(recorded, dict) and "json_schema" in recorded:
        findings.different += inner.different
    elif inner.different:
        findings.unknown.append(path)


def _same(recorded: Json, actual: Json) -> bool:
    if isinstance(recorded, float) and isinstance(actual, float):
        return math.isclose(recorded, actual, rel_tol=1e-6)  # some exporters keep 32 bits
    return canonical(recorded) == canonical(actual)
