"""No damage crashes a parser. For a longer fuzz, add `--hypothesis-profile fuzz`."""

import contextlib
import json
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from playhead.datasets import read_dataset
from playhead.experiment.file import load_experiment
from playhead.otlp.requests import BadRequestError, decode
from playhead.otlp.signals import TRACES
from playhead.protocols import ANTHROPIC, CHAT, GEMINI, RESPONSES
from playhead.session.errors import UsageError
from tests.importers.vendors import (
    test_braintrust,
    test_langfuse,
    test_langsmith,
    test_logfire,
    test_mlflow,
    test_phoenix,
)
from tests.support.otlp import JSON, PROTOBUF, as_json, one_session

VENDORS = (test_braintrust, test_langfuse, test_langsmith, test_logfire, test_mlflow, test_phoenix)
EXPORTS = [
    each.encode() if isinstance(each, str) else each
    for vendor in VENDORS
    for files in vendor.SHAPES.values()
    for each in files
]
JUNK = st.sampled_from(
    [b"", b"null", b"[]", b"{}", b'"', b"-1", b"1e999", b"\xff", b"\0", b'"":', b",", b"\n"]
) | st.binary(max_size=4)
SHARING_A_STORE = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@st.composite
def damaged(draw, originals):
    content = draw(st.sampled_from(originals))
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(content)))
        content = content[:at] + draw(JUNK) + content[at + draw(st.integers(0, 12)) :]
    return content


@SHARING_A_STORE
@given(damaged(EXPORTS))
def test_a_damaged_export_is_imported_or_reported(importing, content):
    Path("damaged").write_bytes(content)
    summary = importing.summary_of("damaged")
    assert summary.spans or summary.errors or summary.advice
    assert "unreadable" not in summary.not_replayable


@given(damaged([one_session().SerializeToString(), as_json(one_session())]), st.sampled_from([JSON, PROTOBUF]))
def test_a_damaged_request_is_read_or_refused(content, kind):
    with contextlib.suppress(BadRequestError):
        assert isinstance(decode(TRACES, content, kind), TRACES.request)


@given(
    damaged(
        [
            b'id,input,reference\n1,"a, b",c\n',
            b'{"input": "a"}\n{"turns": ["b"]}',
            b"cohort: a\nagent: {command: [x]}\n",
        ]
    )
)
def test_a_damaged_dataset_or_experiment_is_read_or_refused(content):
    for name, read in (("a.csv", read_dataset), ("a.jsonl", read_dataset), ("a.yaml", load_experiment)):
        Path(name).write_bytes(content)
        with contextlib.suppress(UsageError):
            assert read(Path(name))


KEYS = [
    "role",
    "content",
    "messages",
    "input",
    "contents",
    "parts",
    "type",
    "tools",
    "tool_calls",
    "function",
    "name",
    "text",
]
BODIES = st.recursive(
    st.none() | st.integers(0, 3) | st.sampled_from(["user", "tool", "function_call", "tool_use", "text"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
)


@given(st.dictionaries(st.sampled_from(KEYS), BODIES), st.sampled_from([CHAT, RESPONSES, ANTHROPIC, GEMINI]))
def test_any_json_reads_as_a_model_request(body, protocol):
    assert isinstance(protocol.read_request(json.loads(json.dumps(body))).messages, list)
