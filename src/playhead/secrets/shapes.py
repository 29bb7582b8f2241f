"""Secrets that can be told by their own shape. No pattern crosses a quote or splits a JSON escape."""

import re
from typing import NamedTuple


class Shape(NamedTuple):
    clue: str  # what the scanner looks for; a match of `pattern` starts where it does
    pattern: re.Pattern[bytes]  # group 1 is the secret


# Not in the middle of a word, though an escape such as \n or %20 may come just before.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-Fa-f]{2})|(?<=\\u00[0-9A-Fa-f]{2}))"
_BASE64 = r"(?:[A-Za-z0-9+/=]|\\++(?:/|u00(?:2[bB]|3[dD])))"
_CREDENTIAL = rf"(?:[-_.~]|{_BASE64})"
_BREAK = r"(?:\s|\\++[nrt])"
_URL_PART = r"""[^\s/@"\\<>]"""

_KEY_FORMATS = {
    "sk-": r"[\w-]{16,}",  # OpenAI, Anthropic, OpenRouter, DeepSeek, Langfuse
    "[sr]k_(?:live|test)_": r"\w{10,}",  # Stripe
    "whsec_": r"[\w+/=]{20,}",
    "A[KS]IA": r"[A-Z0-9]{16}(?![A-Za-z0-9])",  # AWS
    "AIza": r"[\w-]{30,}",  # Google
    "GOCSPX-": r"[\w-]{20,}",
    r"ya29\.": r"[\w.-]{20,}",
    "gh[pousr]_": r"[A-Za-z0-9]{20,}",
    "github_pat_": r"\w{20,}",
    "glpat-": r"[\w-]{20,}",
    "xox[abeprs]-": r"[\w-]{10,}",  # Slack
    "xapp-": r"\d-[\w-]{10,}",
    "hf_": r"[A-Za-z0-9]{30,}",
    "gsk_": r"[A-Za-z0-9]{30,}",  # Groq
    "xai-": r"[A-Za-z0-9]{30,}",
    "pplx-": r"[A-Za-z0-9]{30,}",
    "nvapi-": r"[\w-]{30,}",
    "tvly-": r"[\w-]{20,}",
    "lsv2_": r"\w{30,}",  # LangSmith
    "npm_": r"[A-Za-z0-9]{30,}",
    "pypi-AgE": r"[\w-]{30,}",
    "shp(?:at|ss)_": r"[0-9a-f]{32}",  # Shopify
    r"SG\.": r"[\w-]{16,64}\.[\w-]{16,}",  # SendGrid
    "playhead_": r"[0-9a-f]{40,}",
    "eyJ": r"[\w-]{8,2000}+\.[\w-]{3,}+\.[\w-]*(?:\.[\w-]+){0,2}",  # JSON Web Tokens
}

_PATTERNS = {clue: rf"{_START}({clue}{rest})" for clue, rest in _KEY_FORMATS.items()} | {
    # A digit or unusual length tells a token from "bearer instruments".
    "(?i)bearer ": rf"(?i){_START}bearer +((?=[\w.~+/-]{{0,40}}\d){_CREDENTIAL}{{6,}}+|{_CREDENTIAL}{{20,}}+)",
    "-----BEGIN ": (
        r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        rf"(?:(?:{_BASE64}|{_BREAK}|[:,.]|-(?!----))*+-----END [A-Z ]{{0,40}}-----"
        rf"|(?:{_BREAK}*+{_BASE64}{{16,}}+)++))"  # a key that was cut short
    ),
    r""":\\*/\\*/[^\s/:@"]*:[^\s/@"]+@""": rf""":\\*/\\*/[^\s/:@"\\]*+:((?:{_URL_PART}++@)*{_URL_PART}++)@""",
    r"(?i)(?:[?&]|&amp;|u0026)(?:key|sig|signature|x-(?:amz|goog)-signature)=": r"""[^=]+=([^\s&#"'\\<>)]++)""",
    r"hooks\.slack\.com/services/": r"hooks\.slack\.com/services/([\w/]{20,})",
}

SHAPES = [Shape(clue, re.compile(pattern.encode())) for clue, pattern in _PATTERNS.items()]
