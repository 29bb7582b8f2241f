import pytest

from tests.support.evaluators import score, scores, session, tool

REFUND = session("Done", tool("lookup", id="A-1"), tool("refund", id="A-1", amount=10.0), tool("lookup", id="A-2"))


async def test_tool_policy_gives_one_check_for_each_rule_and_only_a_forbidden_tool_is_hard():
    rules = {"required": ["lookup", "notify"], "forbidden": "ref*", "max_calls": {"lookup": 1, "refund": 1}}
    got = await scores([{"tool_policy": rules}], REFUND)
    assert {name: (item.passed, item.hard, item.explanation) for name, item in got.items()} == {
        "tool_policy.required": (False, False, "notify was not called"),
        "tool_policy.forbidden": (False, True, "refund was called"),
        "tool_policy.max_calls": (False, False, "lookup was called 2 times, more than 1"),
    }
    assert (await score({"tool_policy": {"forbidden": ["wipe"]}}, REFUND)).passed


@pytest.mark.parametrize(
    ("parameters", "fault"),
    [
        ({"tool": "refund", "equals": {"amount": 10, "/id": "A-1"}}, None),
        ({"tool": "refund", "equals": {"reason": None}}, "reason is missing"),
        ({"tool": "lookup", "equals": {"id": "A-1"}}, 'lookup call 2: id is "A-2", not "A-1"'),
        ({"tool": "lookup", "equals": {"id": "A-1"}, "calls": "any"}, None),
        ({"tool": "lookup", "matches": {"id": "^B-"}, "calls": "any"}, "does not match"),
        ({"tool": "refund", "schema": {"properties": {"amount": {"maximum": 5}}}}, "greater than the maximum"),
        ({"tool": "notify", "equals": {"id": 1}}, "notify was not called"),
        ({"tool": "notify", "equals": {"id": 1}, "optional": True}, None),
    ],
)
async def test_tool_arguments(parameters, fault):
    got = await score({"tool_arguments": parameters}, REFUND)
    assert got.passed is (fault is None)
    assert (fault or "") in (got.explanation or "")


@pytest.mark.parametrize(
    ("mode", "passing", "failing"),
    [
        ("exact_order", ["lookup", "refund", "lookup"], ["lookup", "refund"]),
        ("in_order", ["refund", "lookup"], ["lookup", "lookup", "refund"]),
        ("all_present", ["refund"], ["refund", "notify"]),
        ("exact_set", ["refund", "lookup"], ["refund"]),
    ],
)
async def test_workflow_conformance(mode, passing, failing):
    got = await scores(
        [{"workflow_conformance": {"tools": tools, "mode": mode}} for tools in (passing, failing)], REFUND
    )
    assert [item.passed for item in got.values()] == [True, False]
