import pytest

from playhead.evaluate import ScoredCase
from playhead.session.scores import Score
from tests.support.evaluators import panel, session, tool, write


def case(output="a", reference="a", status="completed", *steps, **score):
    scores = [Score(name="check.part", version="1", **score)] if score else []
    return ScoredCase(id="c", session=session(output, *steps), reference=reference, status=status, scores=scores)


async def summarise(spec, cases):
    with panel(spec, "no_error") as loaded:
        assert [item.name for item in await loaded.score(session())] == ["no_error"]
        return await loaded.summarise(cases)


async def test_broken_cases_stay_in_the_pass_rate():
    cases = [case(passed=True)] * 7 + [case(passed=False), case(error="timed out"), case(status="failed", passed=True)]
    (rate,) = await summarise({"pass_rate": "check", "min": 0.75}, cases)
    assert (rate.value, rate.explanation, rate.passed) == (0.7, "7 of 10", False)


@pytest.mark.parametrize(
    ("spec", "cases"),
    [
        ("pass_rate", []),
        ("pass_rate", [case(error="abstained")]),
        ({"pass_rate": "chec"}, [case(passed=True)]),
        ("classification", [case(reference=None)]),
        ({"percentile": "seconds"}, [case()]),
    ],
)
async def test_nothing_to_summarise_is_unjudged(spec, cases):
    (item,) = await summarise(spec, cases)
    assert item.error and item.value is None


async def test_classification():
    answers = [("a", "a", "completed"), ("b", "a", "completed"), ("b", "b", "completed"), ("b", "b", "failed")]
    cases = [case(f'{{"label": "{answer}"}}', *rest) for answer, *rest in answers]
    got = await summarise({"classification": {"output": "/label"}}, cases)
    assert [item.value for item in got] == pytest.approx([0.5, 0.75, 0.5, (2 / 3 + 1 / 2) / 2])


async def test_percentile():
    cases = [case("a", "a", "completed", *[tool("t")] * count) for count in range(10, 0, -1)]
    (item,) = await summarise({"percentile": {"of": "tool_calls", "p": 90}, "max": 8}, cases)
    assert (item.value, item.passed) == (9, False)


async def test_a_users_summary_gets_every_case():
    write(
        "checks.py",
        """
        from playhead.evaluate import evaluator
        @evaluator(summary=True)
        def seen(cases):
            return " ".join(f"{c.session.output}/{c.reference}/{c.status}/{len(c.scores)}" for c in cases)
        """,
    )
    (item,) = await summarise("checks.py:seen", [case(passed=True), case("b", "c", "failed")])
    assert item.value == "a/a/completed/1 b/c/failed/0"
