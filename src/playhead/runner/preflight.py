"""What refuses a case before its agent is started."""

from playhead.experiment.file import Experiment
from playhead.experiment.tools import rule_for
from playhead.session.cases import Case
from playhead.session.model import ToolCall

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
    return None


def _is_covered(experiment: Experiment, call: ToolCall) -> bool:
    return (
        call.tool in experiment.hooks.named
        or (call.hook is not None and call.hook not in experiment.hooks.disable)
        or experiment.wire.covers(call.tool, call.server)
        or rule_for(experiment.tools, call.tool).policy in ("passthrough", "agent")
    )
