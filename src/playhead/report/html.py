"""Runs as HTML. The server's pages use the same templates, styles and script."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import msgspec
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from playhead.report import charts, pairing, words
from playhead.session import jsontext
from playhead.session.jsontext import Json
from playhead.session.runs import Run

STATIC = Path(__file__).with_name("static")
_LONGEST_SHOWN = 20_000  # characters of one value


def environment(*folders: Path) -> Environment:
    loader = FileSystemLoader([*folders, Path(__file__).with_name("templates")])
    made = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.globals.update(words=words, run_charts=charts.run_charts, pairs_of=pairing.pairs_of)
    made.filters.update(pretty=_pretty, segment=lambda text: quote(text, safe=""))
    return made


def _pretty(value: Json) -> str:
    text = value if isinstance(value, str) else msgspec.json.format(jsontext.dump(value))
    cut = len(text) - _LONGEST_SHOWN
    return f"{text[:_LONGEST_SHOWN]}… ({cut:,} more characters)" if cut > 0 else text


def as_html(runs: Sequence[Run]) -> str:
    style, script = ((STATIC / name).read_text(encoding="utf-8") for name in ("style.css", "script.js"))
    policy = f"default-src 'none'; base-uri 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'"
    return environment().get_template("report.html").render(runs=runs, style=style, script=script, policy=policy)


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
