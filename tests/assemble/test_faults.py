"""Spans as they really arrive: out of order, doubled, cut and scrubbed."""

import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from playhead.assemble import assemble, identify, summarise
from playhead.otlp.spans import read_spans
from playhead.session.messages import Usage
from tests.support.otlp import agent_span, span, tool_span
from tests.support.traces import PRODUCERS, spans_of


def model_span(number, parent=1, tokens=(56, 5), response="r1", reply="Done.", **changes):
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.response.id": response,
        "gen_ai.input.messages": json.dumps([{"role": "user", "parts": [{"type": "text", "content": "Refund it."}]}]),
        "gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": [{"type": "text", "content": reply}]}]),
        "gen_ai.usage.input_tokens": tokens[0],
        "gen_ai.usage.output_tokens": tokens[1],
    }
    return replace(span(1, number, parent, "chat", attributes), **changes)


def codes(session):
    return [problem.code for problem in session.problems]


def test_all_orders_of_five_spans_give_one_session():
    spans = [agent_span(), model_span(2), tool_span(1, 3), tool_span(1, 4), model_span(5, response="r2")]
    assert len({repr(assemble(order)) for order in itertools.permutations(spans)}) == 1


def test_two_services_with_one_conversation_id_stay_apart():
    other = replace(agent_span(2, "1"), resource={"service.name": "other"})
    assert identify([agent_span(1, "1")]).session_id == identify([agent_span(3, "1")]).session_id
    assert identify([agent_span(1, "1")]).session_id != identify([other]).session_id


def test_the_outermost_conversation_id_wins_and_a_trace_with_none_is_its_own_session():
    inner = span(1, 2, 1, attributes={"session.id": "inner"})
    assert identify([inner, agent_span(1, "outer")]).conversation_id == "outer"
    assert identify([agent_span(7)]).session_id == f"{7:032x}"


def test_zero_tokens_stay_zero():
    call = model_span(2, tokens=(5, 0))
    call.attributes["gen_ai.usage.completion_tokens"] = 9
    assert assemble([call]).usage.output_tokens == 0


def test_a_missing_root_is_flagged_and_no_obstacle():
    session = assemble([replace(agent_span(), parent_id="ab" * 8), model_span(2)])
    assert (session.input, session.output, session.replayable) == ("Refund it.", "Done.", True)
    assert codes(session) == ["parent_missing"]


def test_a_crashed_run_keeps_what_it_did():
    root = replace(agent_span(), failed=True, status_message="out of memory")
    session = assemble([root, tool_span()])
    assert (session.status, session.turns[0].error, len(session.tool_calls)) == ("error", "out of memory", 1)


def test_spans_resent_under_new_ids_count_once_with_a_warning():
    spans = [agent_span(1, "c"), model_span(2), tool_span(1, 3)]
    again = [
        replace(s, trace_id="cd" * 16, span_id=f"f{s.span_id[1:]}", parent_id=s.parent_id and f"f{s.parent_id[1:]}")
        for s in spans
    ]
    session = assemble(spans + again)
    assert (len(session.turns), len(session.steps), session.usage.input_tokens) == (1, 2, 56)
    assert codes(session) == ["duplicates"]


def test_a_parents_usage_is_not_added_to_its_childrens():
    root = agent_span()
    root.attributes |= {"gen_ai.usage.input_tokens": 113, "gen_ai.usage.output_tokens": 11}
    assert assemble([root, model_span(2), model_span(3, tokens=(57, 6), response="r2")]).usage == Usage(113, 11)
    assert assemble([root]).usage == Usage(113, 11)


def test_two_instrumentors_make_one_call_and_two_retries_two():
    inner = model_span(3, parent=2, scope="client")
    inner.attributes["gen_ai.usage.cache_read.input_tokens"] = 50
    assert assemble([agent_span(), model_span(2), inner]).usage == Usage(56, 5, 50)
    retried = [model_span(2), model_span(3, parent=2, failed=True, response="r0"), model_span(4, parent=2)]
    assert len(assemble([agent_span(), *retried]).model_calls) == 2


def test_the_attribute_limit_leaves_usage_unknown_and_the_request_unrecorded():
    provider, exported = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exported))
    with provider.get_tracer("test").start_as_current_span("chat") as call:
        call.set_attributes({"openinference.span.kind": "LLM"})
        for number in range(70):
            at = f"llm.input_messages.{number}.message"
            call.set_attributes({f"{at}.role": "user" if number % 2 else "assistant", f"{at}.content": f"m{number}"})
        call.set_attribute("llm.token_count.prompt", 9)
    session = assemble(read_spans(encode_spans(exported.get_finished_spans()).resource_spans))
    assert "attributes_dropped" in codes(session)
    assert (session.usage.input_tokens, session.model_calls[0].request.messages) == (None, None)


@pytest.mark.parametrize(
    ("result", "code"), [('{"items":[{"id":1},{"i', "truncated"), ('{"note":"[Scrubbed due to \'auth\']"}', "scrubbed")]
)
def test_a_damaged_result_is_kept_and_never_served(result, code):
    session = assemble([agent_span(), tool_span(result=result)])
    assert (session.replayable, codes(session)) == (False, [code])
    assert session.tool_calls[0].unservable and session.tool_calls[0].result and session.problems[0].remedy


def test_an_absent_result_differs_from_null_and_an_empty_object():
    absent = tool_span(1, 4)
    del absent.attributes["output.value"], absent.attributes["input.value"]
    session = assemble([agent_span(), tool_span(1, 2, "null"), tool_span(1, 3, "{}"), absent])
    assert [(step.result, bool(step.unservable)) for step in session.tool_calls] == [
        (None, False),
        ({}, False),
        (None, True),
    ]
    assert codes(session) == ["content_off"]


def test_a_literal_is_recovered_and_other_reprs_stay_opaque():
    opaque = ["content='x' name='t'", "Order(id=1)", "<Foo object at 0x7f>"]
    reprs = ["{'q': \"it's\", 'ok': True, 'n': None}", *opaque]
    first, *others = assemble([tool_span(1, number, text) for number, text in enumerate(reprs, 2)]).tool_calls
    assert (first.result, first.flags) == ({"q": "it's", "ok": True, "n": None}, ["recovered from a Python repr"])
    assert [step.result for step in others] == opaque


@pytest.mark.parametrize("given", ["WorkflowStartEvent()", "job 41f3 queued"])
def test_an_input_that_no_model_read_is_not_the_users_turn(given):
    root = agent_span()
    root.attributes |= {"input.value": given, "output.value": "StopEvent(result=Output(text='Do..."}
    session = assemble([root, model_span(2)])
    assert (session.input, session.output) == ("Refund it.", "Done.")


def test_tools_that_only_the_agents_span_defines():
    root = agent_span()
    root.attributes["gen_ai.tool.definitions"] = json.dumps([{"name": "pay", "description": "Pay."}])
    assert [tool.name for tool in assemble([root, model_span(2)]).model_calls[0].request.tools] == ["pay"]


def test_llama_index_spans_are_read_from_their_flattened_messages():
    attributes = {"openinference.span.kind": "LLM", "input.value": '{"messages": ["ChatMessage(role=x)"]}'}
    for side, role, text in (("input", "user", "Hello"), ("output", "assistant", "Hi")):
        attributes |= {f"llm.{side}_messages.0.message.role": role, f"llm.{side}_messages.0.message.content": text}
    spans = [span(1, 1, None, "LLM._prepare_chat", attributes), span(1, 2, None, "LLM.chat", attributes)]
    session = assemble(replace(each, scope="openinference.instrumentation.llama_index") for each in spans)
    assert (session.input, session.output, len(session.steps)) == ("Hello", "Hi", 1)


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["role", "parts", "type", "content", "messages", "name", "kwargs"]), inner)
    ),
    max_leaves=8,
)
RECORDED = {producer: spans_of(producer)[-24:] for producer in PRODUCERS}


@given(st.sampled_from(PRODUCERS), st.randoms(use_true_random=False), JSON_VALUES)
def test_no_damage_crashes_assembly_or_makes_it_depend_on_order(producer, chance, junk):
    spans = [replace(each, attributes=dict(each.attributes)) for each in RECORDED[producer] if chance.random() < 0.9]
    for each in spans:
        if each.attributes:
            name = chance.choice(sorted(each.attributes))
            each.attributes[name] = chance.choice([junk, json.dumps(junk), str(each.attributes[name])[:40]])
    if any(each.name for each in spans):
        session = assemble(spans)
        chance.shuffle(spans)
        assert summarise(assemble(spans)) == summarise(session)
