import pytest

from tests.support.evaluators import score, session, tool

YES, NO, UNKNOWN = {"contains": "R-"}, {"contains": "sorry"}, "equals_reference"


@pytest.mark.parametrize(
    ("spec", "passed"),
    [
        ({"all_of": [YES, YES]}, True),
        ({"all_of": [YES, NO]}, False),
        ({"all_of": [UNKNOWN, NO]}, False),
        ({"all_of": [UNKNOWN, YES]}, None),
        ({"all_of": ["tool_health"]}, None),
        ({"any_of": [UNKNOWN, YES]}, True),
        ({"any_of": [NO, NO]}, False),
        ({"any_of": [UNKNOWN, NO]}, None),
        ({"none_of": [NO, NO]}, True),
        ({"none_of": [NO, {"all_of": [YES]}]}, False),
        ({"none_of": [UNKNOWN]}, None),
        ({"weighted": [YES, UNKNOWN], "min": 0.1}, None),
    ],
)
async def test_an_unjudged_part_counts_unless_it_cannot_matter(spec, passed):
    got = await score(spec)
    assert got.passed is passed
    assert bool(got.error) == (passed is None)


async def test_weights():
    got = await score({"weighted": [YES | {"weight": 3}, NO]})
    assert (got.value, got.better) == (0.75, "higher")
    assert got.details == {"parts": {"contains": True, "contains#2": False}}


async def test_a_forbidden_tool_stays_a_hard_failure_inside_a_composite():
    got = await score({"all_of": [YES, {"tool_policy": {"forbidden": "wipe"}}]}, session("R-1", tool("wipe")))
    assert (got.passed, got.hard, got.explanation) == (False, True, "tool_policy.forbidden: wipe was called")
