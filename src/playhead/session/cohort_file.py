"""A cohort as a file for a repository, and the digests that say whether its content changed."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeAlias

import msgspec
from msgspec.structs import replace

from playhead.session import jsontext, packing
from playhead.session.cases import Case, Cohort
from playhead.session.errors import UsageError
from playhead.session.jsontext import Json
from playhead.session.model import ModelCall, Session, ToolCall, Turn

FORMAT = 1
MARKER = "playhead_cohort"
NOTICE = "This file holds users' conversations. Review it before you commit or share it."
MOST_BYTES = 2**30

Mask: TypeAlias = Callable[[Json], Json]

_DEFAULTS = {
    name: {key: value for key, value in msgspec.to_builtins(blank).items() if key not in required}
    for name, blank, required in (
        ("session", Session(id="", agent=""), ("id", "agent", "turns")),
        ("turn", Turn(), ("input", "output")),
        ("model", ModelCall(), ("kind",)),
        ("tool", ToolCall(tool=""), ("kind", "tool", "arguments")),
    )
}
# The fields that hold what people, models and tools said. A mask leaves the rest alone: ids, names and times.
_SAID = frozenset(
    "input output text system arguments result wire error unservable message attachments attributes tags "  # noqa: SIM905
    "conversation_id description parameters params reference".split()
)


class _File(msgspec.Struct):
    name: str
    cases: list[dict[str, Json]]
    version: int = 0
    label: str | None = None
    erased: list[str] = []


def pack_case(case: Case) -> dict[str, Json]:
    """Without defaults, which makes it shorter to read, and keeps its digest when sessions gain a field."""
    session = _lean(packing.pack(case.session), "session")
    for turn in session["turns"]:
        turn["steps"] = [_lean(step, step["kind"]) for step in turn["steps"]]
    session["turns"] = [_lean(turn, "turn") for turn in session["turns"]]
    packed: dict[str, Json] = msgspec.to_builtins(replace(case, session=Session(id="", agent="")))
    return packed | {"session": session}


def encode_case(case: Case) -> bytes:
    return msgspec.json.encode(pack_case(case))


def decode_case(text: bytes) -> Case:
    return _unpack_case(jsontext.parse(text))


def text_digest(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()[:32]


def combined_digest(case_digests: Iterable[str]) -> str:
    return text_digest(" ".join(sorted(case_digests)).encode())


def case_digest(case: Case) -> str:
    return text_digest(encode_case(case))


def cohort_digest(cases: Iterable[Case]) -> str:
    """The order of the cases doesn't count."""
    return combined_digest(map(case_digest, cases))


def cohort_of_one(session: Session) -> Cohort:
    """An unstored cohort, for replaying a single session."""
    cases = [Case(id=session.id, session=session)]
    return Cohort(name=name_of_one(session), version=0, digest=cohort_digest(cases), cases=cases)


def name_of_one(session: Session) -> str:
    return f"session {session.id[:12]}"


def format_cohort(cohort: Cohort, mask: Mask | None = None) -> bytes:
    """The same cohort always gives the same bytes, one value to a line, so that a change reads well as a diff."""
    cases = [pack_case(case) for case in cohort.cases]
    head = {MARKER: FORMAT, "notice": NOTICE, "name": cohort.name, "version": cohort.version}
    optional = {key: value for key in ("label", "erased") if (value := getattr(cohort, key))}
    content = head | optional | {"cases": _masked(cases, mask) if mask else cases}
    return msgspec.json.format(msgspec.json.encode(content), indent=1) + b"\n"


def is_cohort_file(path: Path) -> bool:
    """Whether it claims to be one, wherever a formatter has put the key."""
    return f'"{MARKER}"' in _read_text(path)


def read_cohort(path: Path) -> Cohort:
    """The digest is worked out afresh, so cases may be edited or deleted by hand."""
    try:
        content = jsontext.parse(_read_text(path))
    except ValueError as error:
        raise UsageError(f"{path} is not valid JSON: {error}. Restore it, or export the cohort again.") from None
    if not isinstance(content, dict) or not isinstance(content.get(MARKER), int):
        raise UsageError(f"{path} is not a cohort file. `playhead cohort export NAME` writes one.")
    if content[MARKER] > FORMAT:
        raise UsageError(f"{path} has format {content[MARKER]}, and this Playhead reads up to {FORMAT}. Upgrade it.")
    place, cases = "", []
    try:
        file = msgspec.convert(content, _File)
        for number, packed in enumerate(file.cases, 1):
            place = f", case {number}"
            cases.append(_unpack_case(packed))
    except (msgspec.ValidationError, TypeError, AttributeError) as error:
        raise UsageError(f"{path}{place}: {error}. Correct it, or export the cohort again.") from None
    if repeated := [case_id for case_id, count in Counter(case.id for case in cases).items() if count > 1]:
        raise UsageError(f"{path} holds more than one case with the id {repeated[0]!r}. Give each its own.")
    digest = cohort_digest(cases)
    return Cohort(
        name=file.name, version=file.version, digest=digest, label=file.label, erased=file.erased, cases=cases
    )


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise UsageError(f"{path} is over 1 GiB, the most for a cohort file. Export a smaller cohort.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _unpack_case(packed: dict[str, Json]) -> Case:
    case = msgspec.convert(packed, Case)
    case.session = packing.unpack(packed["session"])
    return case


def _lean(fields: dict[str, Json], kind: str) -> dict[str, Json]:
    defaults = _DEFAULTS[kind]
    return {key: value for key, value in fields.items() if key not in defaults or value != defaults[key]}


def _masked(value: Json, mask: Mask) -> Json:
    if isinstance(value, list | tuple):
        return [_masked(item, mask) for item in value]
    if isinstance(value, dict):
        return {key: mask(item) if key in _SAID else _masked(item, mask) for key, item in value.items()}
    return value
