import socket

import pytest

from playhead.session.model import Session, Turn
from tests.support.evaluators import score, session

SHAPE = {"type": "object", "required": ["total"], "properties": {"total": {"type": "number"}}}


@pytest.mark.parametrize(
    ("spec", "passing", "failing", "explanation"),
    [
        ({"contains": ["R-", "EUR"]}, "R-1, 5 EUR", "R-1", 'lacks "EUR"'),
        ({"contains": {"text": "STRASSE", "ignore_case": True}}, "Straße", "Weg", "lacks"),
        ({"contains": {"text": "sorry", "absent": True}}, "Done", "sorry!", "holds"),
        ({"regex": r"R-\d+"}, "see R-12", "R-x", "nothing in the answer matches"),
        ({"regex": {"pattern": r"\d{4}", "absent": True}}, "R-1", "pin 1234", '"1234"'),
        ({"json_schema": {"schema": SHAPE}}, '```json\n{"total": 1}\n```', '{"total": "1"}', "$.total"),
        ({"json_schema": {"schema": SHAPE}}, '{"total": 1}', "total: 1", "not JSON"),
        ({"output_contract": {"equals": {"a": 10, "b": 1}}}, '{"b":1,"a":10.0}', '{"a":10,"b":true}', "/b: expected 1"),
        ({"output_contract": {"equals": "Done."}}, "Done.\n", "done.", 'expected "Done."'),
        ({"output_contract": {"required": ["/a/0"]}}, '{"a": [null]}', '{"a": []}', "/a/0 is missing"),
        ({"output_contract": {"types": {"/n": "number"}}}, '{"n": 1}', '{"n": true}', "/n is boolean, not number"),
    ],
)
async def test_rules(spec, passing, failing, explanation):
    assert (await score(spec, session(passing))).passed is True
    failed = await score(spec, session(failing))
    assert failed.passed is False
    assert explanation in failed.explanation


@pytest.mark.parametrize(
    ("spec", "reference", "output", "passed"),
    [
        ("equals_reference", 42, "42.0", True),
        ("equals_reference", "007", "7", False),
        ("equals_reference", "billing", '"billing"', True),
        ("equals_reference", False, "0", False),
        ("contains_reference", ["R-1", 5], "R-1 for 5 EUR", True),
        ("contains_reference", "R-2", "R-1", False),
        ("contains_reference", "", "R-1", None),
    ],
)
async def test_references(spec, reference, output, passed):
    assert (await score(spec, session(output), reference=reference)).passed is passed


async def test_earlier_turns_count_when_asked():
    talk = Session(id="s", agent="a", turns=[Turn(output="R-1"), Turn(output="Bye", error="Boom")])
    assert (await score({"contains": "R-1"}, talk)).passed is False
    assert (await score({"contains": {"text": "R-1", "turns": "all"}}, talk)).passed is True
    assert (await score("no_error", talk)).explanation == "Boom"
    assert (await score("no_error")).passed is True


async def test_a_remote_schema_is_not_fetched():
    with socket.create_server(("127.0.0.1", 0)) as server:
        schema = {"$ref": f"http://127.0.0.1:{server.getsockname()[1]}/schema.json"}
        assert "Unresolvable" in (await score({"json_schema": {"schema": schema}}, session("{}"))).error
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
