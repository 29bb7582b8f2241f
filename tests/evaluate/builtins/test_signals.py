from playhead.session.messages import Message, ModelRequest, Usage
from playhead.session.model import ModelCall, Problem, ToolCall
from tests.support.evaluators import scores, session, tool

S = 10**9


async def figures(name, subject):
    got = await scores([name], subject)
    assert all(item.passed is item.better is item.error is None for item in got.values())
    return {key.removeprefix(f"{name}."): item.value for key, item in got.items()}


async def test_session_diagnostics():
    whole = ModelCall(request=ModelRequest(messages=[]), reply=Message("assistant"), usage=Usage(1, 1))
    subject = session("", whole, ModelCall(start_ns=5, end_ns=2), problems=[Problem("missing_parent", "")])
    assert await figures("session_diagnostics", subject) == {
        "state": "unfinished",
        "problems": 1,
        "broken_links": 1,
        "negative_durations": 1,
        "payload_coverage": 0.5,
        "token_coverage": 0.5,
        "cost_coverage": 0,
    }


async def test_trajectory_signals():
    steps = [tool("x", error="busy"), tool("x"), tool("x"), tool("a"), tool("b"), tool("a"), tool("b"), tool("b", n=1)]
    assert await figures("trajectory_signals", session("x", *steps)) == {
        "repeats": 2,
        "identical_retries": 1,
        "cycles": 1,
    }


async def test_tool_health():
    broken = tool("a", None, error="down")
    subject = session("x", broken, tool("a", None), broken, broken, tool("a", []), tool("a", 0))
    expected = {"calls": 6, "failed": 3, "null_results": 1, "empty_results": 1, "longest_failure_run": 2}
    assert await figures("tool_health", subject) == expected


async def test_timing():
    steps = [ToolCall(tool="a", start_ns=start * S, end_ns=end * S) for start, end in [(1, 4), (2, 3), (4, 5)]]
    assert await figures("timing", session("x", *steps, end_ns=6 * S)) == {
        "overlaps": 1,
        "seconds": 6,
        "slowest_step": 3,
    }
    assert await figures("timing", session()) == {"overlaps": 0}


async def test_model_call_signals():
    request = ModelRequest(model="big", messages=[Message("user", "hi")])
    steps = [
        ModelCall(request=request, error="429"),
        ModelCall(request=request, reply=Message("assistant"), served_model="small"),
    ]
    expected = {"calls": 2, "failed": 1, "empty": 1, "repeated_inputs": 1, "other_model_served": 1}
    assert await figures("model_call_signals", session("x", *steps)) == expected
