"""Tool policies and misses, through the command line."""

import json

import yaml

from tests.support.processes import playhead
from tests.support.project import replay_of
from tests.support.puppet import calls, refunds, results, says

SMALL = {"override": {"model": "small"}, "evaluators": ["no_error"]}


def last_call(run):
    steps = replay_of(run["cases"][0])["session"]["turns"][0]["steps"]
    return [step for step in steps if step["kind"] == "tool"][-1]


def test_each_way_to_answer_a_miss_is_marked(plain, puppet):
    project = plain([["Refund A-5"]])
    puppet.script = lambda request: refunds(request) if request.tools else says('{"refund_id": "R-invented"}')
    static = {"policy": "static", "cases": [{"subset": {"amount": 5}, "result": {"refund_id": "R-1"}}]}
    for rule, source, mark in [
        (static, "static", "a static result"),
        ({"on_miss": "error_result"}, "error_result", "an error result"),
        ({"on_miss": "llm"}, "llm", "invented by a model"),
    ]:
        assert last_call(project.run(tools={"issue_refund": rule}, **SMALL))["source"] == source
        assert mark in playhead("runs", "show", "--all").stdout
    assert project.tools_run() == []
    assert last_call(project.run(tools={"issue_*": {"on_miss": "passthrough"}}, **SMALL))["source"] == "live"
    assert {call["tool"] for call in project.tools_run()} == {"issue_refund"}


def test_a_misspelt_tool_name_is_an_error_before_any_tool_runs(plain):
    project = plain()
    said = project.run(tools={"default": {"policy": "passthrough"}, "isue_refund": {"policy": "history"}}, exits=64)
    assert "Did you mean 'issue_refund'?" in said
    assert project.tools_run() == []


def test_the_proposed_rule_resolves_a_volatile_field_and_no_more(plain, puppet):
    def stamping(stamp, order="A-5"):
        return lambda request: (
            says("Done") if results(request) else calls(("lookup_order", {"order_id": order} | stamp))
        )

    puppet.script = stamping({})
    project = plain([["Refund A-5"]])
    puppet.script = stamping({"at": "2027-01-04T10:00:00Z"})
    (case,) = project.run(model="live", exits=2)["cases"]
    assert case["misses"][0]["nearest"][0]["differences"][0]["path"] == "/at"
    rules = yaml.safe_load(playhead("misses").stdout)
    assert "/at" in json.dumps(rules["tools"]["lookup_order"])
    project.run(model="live", **rules)
    puppet.script = stamping({"at": "2027-01-04T10:00:00Z"}, "A-6")
    assert project.run(model="live", exits=2, **rules)["cases"][0]["status"] == "diverged"
