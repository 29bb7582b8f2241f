from playhead.session.messages import ModelRequest, Usage
from playhead.session.model import ModelCall
from tests.support.evaluators import score, scores, session, tool

KNOWN = ModelCall(request=ModelRequest(model="gpt-5-mini"), provider="openai", usage=Usage(80, 20), cost=0.02)


async def test_each_ceiling_is_a_check():
    ceilings = {"seconds": 1, "cost": 0.04, "tokens": 199, "model_calls": 2, "tool_calls": 0}
    got = await scores([{"resource_budget": ceilings}], session("x", KNOWN, tool("a"), KNOWN, start_ns=1, end_ns=10**8))
    assert [item.passed for item in got.values()] == [True, True, False, True, False]
    assert [item.noisy for item in got.values()] == [True, False, False, False, False]


async def test_unknown_use_is_unjudged_unless_the_known_part_is_too_much():
    partly = session("x", KNOWN, ModelCall())
    got = await scores([{"resource_budget": {"cost": 1, "tokens": 50, "seconds": 9}}], partly)
    assert [(item.passed, bool(item.error)) for item in got.values()] == [(None, True), (None, True), (False, False)]


async def test_model_policy():
    got = await scores([{"model_policy": {"models": "gpt-5*", "providers": ["anthropic"]}}], session("x", KNOWN))
    assert [(item.passed, item.explanation) for item in got.values()] == [
        (True, None),
        (False, "openai is not allowed"),
    ]
    assert "does not record" in (await score({"model_policy": "gpt-5*"}, session("x", KNOWN, ModelCall()))).error
