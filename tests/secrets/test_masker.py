import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playhead.secrets import MASK, Masker
from playhead.session.errors import UsageError

# Put together here, so that no scanner takes this file for a leak.
KEY = "sk-" + "proj-Zk81mQ0xVb27LpRt55aYc9"
BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC"
PRIVATE_KEY = "-----BEGIN " + f"RSA PRIVATE KEY-----\n{BODY}\n{BODY}==\n-----END RSA PRIVATE KEY-----"
SHAPED = [
    KEY,
    "sk-" + "ant-api03-Zk81mQ0xVb27LpRt55aYc9_-x",
    "AKIA" + "IOSFODNN7EXAMPLE",
    "AIza" + "SyA1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q",
    "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8",
    "xoxb-" + "1234567890-abcdefghij",
    "sk_live_" + "4eC39HqLyjWDarjtT1zdp7dc",
    "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl",
    "playhead_" + "0a" * 24,
    PRIVATE_KEY,
]

masker = Masker()


def nested(value, depth):
    for _ in range(depth):
        value = json.dumps({"inner": value, "n": 1})
    return value


@pytest.mark.parametrize("secret", SHAPED)
@pytest.mark.parametrize("depth", range(4))
def test_a_key_is_masked_by_its_shape_at_any_depth_of_json(secret, depth):
    assert masker.text(nested(f"use\n{secret} now", depth)) == nested(f"use\n{MASK} now", depth)


@pytest.mark.parametrize("name", ["api_key", "apiKey", "X-API-Key", "password", "client_secret", "Authorization"])
@pytest.mark.parametrize("depth", range(1, 5))
def test_a_value_is_masked_by_its_name_at_any_depth_of_json(name, depth):
    assert masker.text(nested({name: 'a "b" \\', "city": "Oslo"}, depth)) == nested({name: MASK, "city": "Oslo"}, depth)


@pytest.mark.parametrize(
    "text",
    [
        "Authorization: Bearer ###",
        "curl -H 'Authorization: Basic ###' https://example.test",
        "postgresql://app:###@db.example.test/orders",
        "https://example.test/v1?key=###&q=1",
        "https://example.test/v1?q=1&access_token=###",
        "OPENAI_API_KEY=### python agent.py",
        "{'api_key': '###', 'n': 1}",
        "Client(api_key='###')",
        '{"headers": {"x-api-key": ["###"]}}',
        '{"token": "###"}',
        '{"password": "###',
    ],
)
def test_only_the_secret_is_replaced(text):
    assert masker.text(text.replace("###", "Zk81mQ0xVb27LpRt55")) == text.replace("###", MASK)


def test_cookies_are_masked():
    assert masker.text("Set-Cookie: sid=abc123; Path=/\nHost: a") == f"Set-Cookie: {MASK}\nHost: a"


def test_a_private_key_that_was_cut_short_is_masked():
    assert BODY[:8] not in masker.text(json.dumps(PRIVATE_KEY[:70]))


@pytest.mark.parametrize(
    "text",
    [
        '{"input_tokens": 56, "max_tokens": 1000, "token_count": 3, "token": "the"}',
        '{"session": "abc123", "session_id": "f81d4fae-7dec-11d0-a765-00a0c91e6bf6"}',
        '{"next_page_token": "Zk81mQ0xVb27LpRt55aYc9"}',
        '{"properties": {"password": {"type": "string"}}, "required": ["password"]}',
        '{"password": null, "secret": false, "api_key": ""}',
        '{"prompt": "Password:", "n": 1}',
        "Your session expired. Reset your password: follow the link.",
        "The bearer of this letter holds bearer bonds.",
        "A task-oriented-and-risk-adjusted-approach to desk-organisation-systems",
        '{"prior_authorization": "PA-20931", "cookie": "chocolate chip"}',
        "https://example.test:8080/a@b",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert masker.text(text) == text


def test_two_keys_mask_alike_so_a_call_still_matches():
    one, other = ({"q": "a", "auth": {"api_key": key, "note": f"Bearer {key}"}} for key in (KEY, "f00d" * 8))
    assert masker.value(one) == masker.value(other) == {"q": "a", "auth": {"api_key": MASK, "note": f"Bearer {MASK}"}}


def test_own_patterns_and_names_add_to_the_defaults():
    own = Masker([r"ACME-\d+", r"pin (?P<secret>\d{4})"], ["tax_id"])
    text = json.dumps({"a": f"ACME-77, pin 1234, {KEY}", "taxId": "DE1"})
    assert json.loads(own.text(text)) == {"a": f"{MASK}, pin {MASK}, {MASK}", "taxId": MASK}


def test_an_own_pattern_keeps_json_valid():
    assert json.loads(Masker([r"\d{16}"]).text('{"card": 4111111111111111, "n": 2}')) == {"card": MASK, "n": 2}


def test_patterns_come_from_the_environment_too(monkeypatch):
    monkeypatch.setenv("PLAYHEAD_MASK", "ACME-\\d{2,3}\r\nZED[a-z]+\n")
    assert Masker(["x1"]).text("ACME-77 ZEDab x1") == f"{MASK} {MASK} {MASK}"


def test_a_wrong_pattern_is_named():
    with pytest.raises(UsageError, match="'\\(oops' is not a regular expression"):
        Masker(["(oops"])


PIECES = [
    KEY,
    "password",
    "api_key",
    "token",
    "cookie",
    "Bearer ",
    "://",
    "?key=",
    *"\"'\\:=@ ,{}[]\n",
    "a1b2c3d4",
    "é",
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map("".join)
documents = st.recursive(
    texts | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3) | inner.map(json.dumps),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None)
@given(documents)
def test_json_stays_json(document):
    assert type(json.loads(masker.text(json.dumps([document])))) is list


@settings(derandomize=True, deadline=None)
@given(texts)
def test_masking_twice_changes_nothing_more(text):
    once = masker.text(text)
    assert masker.text(once) == once


@settings(derandomize=True, deadline=None)
@given(texts, texts, st.integers(0, 3))
def test_a_key_survives_in_no_surroundings(before, after, depth):
    other = KEY.replace("Zk81", "Qj42")
    assert other not in masker.text(nested(f"{before} {other} {after}", depth))
