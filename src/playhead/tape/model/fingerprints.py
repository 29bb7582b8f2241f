"""Digests of a real request's settings. A promoted baseline keeps them, to vouch for what spans leave out."""

import hashlib
from collections.abc import Collection, Iterable

import msgspec

from playhead.protocols.params import CONTINUATIONS
from playhead.session.jsontext import canonical
from playhead.session.messages import ModelRequest
from playhead.tape.model.masks import Masks

FIELDS = ("/model", "/system", "/tools", "/params")


def fingerprint(request: ModelRequest, masks: Masks) -> str:
    tools = {tool.name: msgspec.to_builtins(tool) for tool in request.tools or ()}
    params = {name: value for name, value in request.params.items() if name not in CONTINUATIONS}
    fields = masks.ignoring([request.model, request.system or "", tools, params])
    return "-".join(hashlib.sha256(canonical(field)).hexdigest()[:10] for field in fields)


def changed_fields(actual: str, promoted: Iterable[str], unchecked: Collection[str]) -> list[str]:
    """The fields that the spans can't vouch for, and in which `actual` differs from the nearest promoted request."""
    doubted = {field for field in FIELDS if any(path.startswith(field) for path in unchecked)}
    changes = (
        [field for field, a, b in zip(FIELDS, actual.split("-"), known.split("-"), strict=False) if a != b]
        for known in promoted
    )
    # Where the recorded fields tell one sub-agent's requests from another's, compare like with like.
    nearest = min(changes, key=lambda fields: (len(set(fields) - doubted), len(fields)), default=[])
    return [field for field in nearest if field in doubted]
