"""The receivers, on both databases."""

import base64
import gzip
import json
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from benchmarks.measuring import size_on_disk
from benchmarks.scale import long_session
from playhead.otlp.encode import encode
from playhead.server import embedded
from playhead.session.scores import Score
from playhead.session.summary import SessionFilter
from tests.support.otlp import JSON, KEY, agent_span, as_json, call, one_session, post, span, spans_of, tool_span
from tests.support.processes import playhead, playhead_json
from tests.support.traces import requests_of, truth_of


def only(server):
    (session,) = server.store.sessions.each()
    return session


def test_a_trace_id_means_the_same_in_every_encoding(server):
    def part(number):
        return encode([tool_span(0x5B8EFFF798038103D269B633813FC60C, number)])

    post(server.url, encode([agent_span(0x5B8EFFF798038103D269B633813FC60C)]))
    post(server.url, as_json(part(2), lambda raw: raw.hex().upper()), kind=f"{JSON}; charset=utf-8")
    post(server.url, as_json(part(3), lambda raw: base64.b64encode(raw).decode()), kind=JSON)
    session = only(server)
    assert (session.trace_ids, len(session.tool_calls), session.problems) == (
        ["5b8efff798038103d269b633813fc60c"],
        2,
        [],
    )


def test_every_transport_gives_the_same_rows(server):
    for trace, gzipped in ((1, False), (4, True)):
        assert post(server.url, one_session(trace), gzipped=gzipped).status == 200
        assert post(server.url, one_session(trace + 1), gzipped=gzipped, kind=JSON).status == 200
        call(server.grpc_address, one_session(trace + 2), gzipped=gzipped)
    outlines = [(each.input, each.output, each.tool_calls[0].result) for each in server.store.sessions.each()]
    assert outlines == [("Refund it.", "Done.", "ok")] * 6


def test_bad_and_oversized_bodies_are_refused_with_the_reason(server):
    zipped = {"Content-Encoding": "gzip"}
    assert post(server.url, gzip.compress(one_session().SerializeToString())[:-9], headers=zipped).status == 400
    for refused in (
        post(server.url, gzip.compress(bytes(70 << 20), 1), headers=zipped),
        post(server.url, bytes(65 << 20)),
    ):
        assert (refused.status, b"64 MiB" in refused.data) == (413, True)
    assert post(server.url, b'{"resourceSpans":' + b"[" * 10_000 + b"]" * 10_000 + b"}", kind=JSON).status == 400
    with pytest.raises(grpc.RpcError) as error:
        call(server.grpc_address, one_session(), body=bytes(70 << 20), gzipped=True)
    assert error.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert server.store.sessions.count() == 0


def test_large_exports_pass_over_grpc(server):
    call(server.grpc_address, encode([agent_span(), *(tool_span(1, n, "x" * 100_000) for n in range(2, 62))]))
    call(server.grpc_address, encode([tool_span(1, 99, "y" * (5 << 20))]))
    assert [len(step.result) for step in only(server).tool_calls] == [100_000] * 60 + [5 << 20]


def test_a_nul_is_kept_wherever_it_is(server):
    root, tool = agent_span(conversation="a\0b"), tool_span(result="a\0b")
    tool.name, tool.attributes["a\0b"], tool.attributes["tool.name"] = "a\0b", 1, "a\0b"
    assert post(server.url, encode([root, tool])).status == 200
    session = only(server)
    assert (session.conversation_id, session.tool_calls[0].result) == ("a\0b", "a\0b")
    server.store.scores.add(session.id, [Score(name="check", version="1", explanation="a\0b")])
    server.store.cohorts.create("all", [session.id])
    assert server.store.scores.of(session.id)[0].explanation == "a\0b"
    assert server.store.cohorts.get("all").cases[0].session == session


def test_half_an_emoji_poisons_nothing(server, db):
    body = as_json(one_session(result=json.dumps({"note": "INNER"}))).replace(b"Refund it.", rb"ok \ud83e")
    assert post(server.url, body.replace(b"INNER", rb"ok \\ud83e"), kind=JSON).status == 200
    session = only(server)
    assert (session.input, session.tool_calls[0].result) == ("ok \ufffd", {"note": "ok \ufffd"})
    assert "ok \ufffd" in playhead("replay", session.id, "--db", db, exits=None).stdout


def test_one_bad_span_is_refused_and_its_neighbours_kept(server):
    request = encode([agent_span(), *(tool_span(1, number) for number in range(2, 7))])
    _, _, long_parent, zero_trace, own_parent, second_root = spans_of(request)
    long_parent.parent_span_id, zero_trace.trace_id = long_parent.trace_id, bytes(16)
    own_parent.parent_span_id, second_root.parent_span_id = own_parent.span_id, b""
    partial = ExportTraceServiceResponse.FromString(post(server.url, request).data).partial_success
    assert partial.rejected_spans >= 1 and partial.error_message
    assert len(only(server).tool_calls) == 5 - partial.rejected_spans >= 3


def test_a_batch_sent_three_times_counts_once(server):
    post(server.url, one_session())
    before = only(server)
    with ThreadPoolExecutor(2) as pool:
        assert [each.status for each in pool.map(post, [server.url] * 2, [one_session()] * 2)] == [200, 200]
    assert only(server) == before


def test_a_late_span_makes_a_new_revision_and_a_cohort_keeps_the_old(server):
    post(server.url, encode([agent_span()]))
    early = only(server)
    server.store.cohorts.create("frozen", [early.id])
    time.sleep(1.2)
    post(server.url, encode([tool_span()]))
    late = only(server)
    assert (late.id, len(late.tool_calls)) == (early.id, 1) and late.revision != early.revision
    assert server.store.cohorts.get("frozen").cases[0].session == early


def test_a_conversation_id_on_the_last_span_to_arrive_regroups_its_trace(server):
    post(server.url, encode([agent_span(1, "c"), agent_span(2), tool_span(2)]))
    assert server.store.sessions.count() == 2
    post(server.url, encode([span(2, 3, 2, attributes={"session.id": "c"})]))
    assert len(only(server).turns) == 2


def test_spans_that_have_nothing_to_do_with_agents_make_no_session(server):
    assert post(server.url, encode([span(name="GET /health")])).status == 200
    assert server.store.sessions.count() == 0


def test_content_that_comes_as_logs_joins_its_spans(server):
    for path, content_type, body in requests_of("plain_openai_otel"):
        assert post(server.url, body, path=path, kind=content_type).status == 200
    outputs = [[turn.output for turn in session.turns] for session in server.store.sessions.each()]
    assert outputs == [truth["outputs"] for truth in truth_of("plain_openai_otel")]


def test_a_secret_is_stored_nowhere(server, db):
    nested = json.dumps({"config": json.dumps({"api_key": KEY, "session": "kept", "max_tokens": 100})})
    post(server.url, one_session(result=nested, arguments={"token": KEY}))
    session = only(server)
    said = json.dumps(playhead_json("sessions", "show", session.id, "--spans", "--db", db))
    assert KEY not in said + repr(session) and "kept" in said and "100" in said
    assert server.store.sessions.count(SessionFilter(text=KEY)) == 0


def test_a_session_of_ten_thousand_spans(server):
    post(server.url, encode([agent_span(), *(tool_span(1, number) for number in range(2, 10_001))]))
    assert len(only(server).tool_calls) == 9_999


def test_a_history_that_every_call_repeats_is_stored_once(tmp_path):
    requests = long_session(200)
    with embedded(tmp_path / "long.db") as server:
        for request in requests:
            post(server.url, request)
        assert len(only(server).turns) == 200
    assert sum(map(len, requests)) > 40e6 and size_on_disk(tmp_path / "long.db") < 1
