import pytest

from playhead.session.model import ModelCall, Session, Turn
from tests.support.evaluators import score, session, tool

M, A, B = ModelCall(), tool("a", n=10), tool("b")


@pytest.mark.parametrize(
    ("ours", "theirs", "fault"),
    [
        ([M, A, B, M], [M, B, tool("a", n=10.0), M], None),
        ([M, B, M, A, M], [M, A, B, M], None),
        ([M, B, M, A], [M, A, M, B], 'turn 1: called b{} where the baseline called a{"n":10}'),
        ([B, A], [A, B], 'turn 1: called b{} where the baseline called a{"n":10}'),
        ([M, B, B], [M, B], "turn 1: called b{} where the baseline called nothing more"),
        ([tool("a", n=1)], [A], 'turn 1: called a{"n":1} where the baseline called a{"n":10}'),
    ],
)
async def test_same_trajectory(ours, theirs, fault):
    got = await score("same_trajectory", session("x", *ours), baseline=session("y", *theirs))
    assert (got.passed, got.explanation) == (fault is None, fault)


async def test_arguments_can_be_left_out():
    spec = {"same_trajectory": {"arguments": False}}
    assert (await score(spec, session("x", tool("a", n=1)), baseline=session("x", A))).passed


async def test_same_output_covers_every_turn():
    two = Session(id="s", agent="a", turns=[Turn(output="Hello"), Turn(output="Bye")])
    assert (await score("same_output", two, baseline=two)).passed
    assert (await score("same_output", session("Hello"), baseline=two)).explanation == 'turn 2: expected "Bye", got ""'
