"""What refuses a case before its agent is started."""

import os
import re

from yarl import URL

from playhead.experiment.file import Experiment
from playhead.experiment.tools import rule_for
from playhead.session.cases import Case
from playhead.session.model import Session, ToolCall
from playhead.upstream.endpoints import SETTINGS

_UNREADABLE = re.compile(r"bedrock|vertex_?ai|cohere|watsonx")
_PROVIDER_HOSTS = re.compile(
    r"bedrock|aiplatform\.googleapis|generativelanguage|openai\.azure|services\.ai\.azure|openrouter\.ai|:11434$"
    r"|api\.(openai|anthropic|mistral|cohere|groq|together|fireworks|deepseek|x|cerebras|perplexity)\."
)
# A rule can stand in for a result that the spans lack.
_ABOUT_RESULTS = ("scrubbed", "truncated", "result_missing")


def refusal(experiment: Experiment, case: Case) -> str | None:
    session = case.session
    faulty = [rule_for(experiment.tools, call.tool) for call in session.tool_calls if call.unservable]
    replaced = bool(faulty) and all(rule.policy != "history" or rule.on_miss != "fail" for rule in faulty)
    for problem in session.problems:
        if problem.blocking and not (replaced and problem.code in _ABOUT_RESULTS):
            return f"its recording can't be replayed. {problem.message} {problem.remedy}"
    if not session.turns:
        return "its recording holds no turn"
    unseen = (call for call in session.tool_calls if not call.requested and not _is_covered(experiment, call))
    if experiment.agent != "recorded" and (call := next(unseen, None)):
        return (
            f"no model call asked for {call.tool}, so the agent's own code calls it and it would really run. "
            f"Name its function in the experiment, as in `hooks: {{functions: [my_module:{call.tool}]}}`"
        )
    if experiment.agent != "recorded" and (provider := _unreadable_provider(experiment, session)):
        # A framework's hook stands before all of its tools, even those that this recording never called.
        is_hooked = any(call.hook and call.requested and _is_covered(experiment, call) for call in session.tool_calls)
        offered = (ToolCall(tool=tool.name) for call in session.model_calls for tool in call.request.tools or ())
        tools = [*session.tool_calls, *(() if is_hooked else offered)]
        if names := sorted({call.tool for call in tools if not _is_covered(experiment, call)}):
            return (
                f"the agent would reach {provider} directly, where the sidecar can't hold its tool calls back, so "
                f"{', '.join(names)} would really run. Name each under `hooks.functions`"
            )
    return None


def _unreadable_provider(experiment: Experiment, session: Session) -> str | None:
    if experiment.network == "open":
        return next((call.provider for call in session.model_calls if _UNREADABLE.search(call.provider or "")), None)
    return next((address for address in experiment.network.allow if is_model_provider(address)), None)


def is_model_provider(address: str) -> bool:
    """A well-known one, or one that Playhead itself is set to call."""
    urls = (URL(os.environ.get(name, "")) for settings in SETTINGS.values() for name in settings.addresses)
    own = {f"{url.host}:{url.port}".replace("localhost", "127.0.0.1") for url in urls}
    return bool(_PROVIDER_HOSTS.search(address)) or address.replace("localhost", "127.0.0.1") in own


def _is_covered(experiment: Experiment, call: ToolCall) -> bool:
    return (
        call.tool in experiment.hooks.named
        or (call.hook is not None and call.hook not in experiment.hooks.disable)
        or experiment.wire.covers(call.tool, call.server)
        or rule_for(experiment.tools, call.tool).policy in ("passthrough", "agent")
    )
