"""Keeping secrets out of runs. An agent can print, raise or answer with anything in its environment."""

import os
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from playhead.experiment.file import Experiment
from playhead.secrets import MASK, Masker
from playhead.session.jsontext import Json, dump
from playhead.session.packing import pack_replay
from playhead.session.replay import Replay

Value = TypeVar("Value")

_SHORTEST = 8
# Playhead's own words, counts and digests, which a user's pattern must not reach.
_OWN = {"status", "role", "kind", "route", "source", "absent", "better", "version", "name", "id", "fingerprints"}
_OPEN = {"arguments", "result", "recorded", "actual"}  # any JSON, bare numbers included


class Scrubber:
    """Masks what the masker knows by shape, name or pattern, and the very values of secret settings and variables."""

    def __init__(self, experiment: Experiment) -> None:
        self._masker = Masker(experiment.mask)
        named = {*os.environ.items(), *_named_values(experiment.model_dump(mode="json", exclude_unset=True))}
        secrets = {value for name, value in named if self._is_secret(name, value)}
        self._secrets = sorted(secrets, key=len, reverse=True)
        self._encoded = [dump(secret)[1:-1].encode() for secret in secrets]

    def replay(self, replay: Replay) -> Replay:
        return self._walk(replay) if self._suspects(pack_replay(replay)) else replay

    def value(self, value: Value) -> Value:
        """A JSON value, a struct or a list of structs."""
        return self._walk(value) if self._suspects(value) else value

    def _is_secret(self, name: str, value: str) -> bool:
        """A short value or a plain word, such as "dummy" or "postgres", would blot out ordinary text."""
        distinctive = len(value) >= _SHORTEST * (2 if value.isalpha() else 1)
        return distinctive and self._masker.value(value, name) == MASK

    def _suspects(self, value: object) -> bool:
        encoded = msgspec.json.encode(value)
        return self._masker.suspects(encoded) or any(secret in encoded for secret in self._encoded)

    def _walk(self, value: Any) -> Any:
        if isinstance(value, msgspec.Struct):
            fields = {name: getattr(value, name) for name in value.__struct_fields__ if name not in _OWN}
            numbers = {name for name, item in fields.items() if isinstance(item, int | float) and name not in _OPEN}
            return replace(value, **{name: self._walk(item) for name, item in fields.items() if name not in numbers})
        if isinstance(value, list) and value and isinstance(value[0], msgspec.Struct):
            return [self._walk(item) for item in value]
        return self._masker.value(self._without_secrets(value))

    def _without_secrets(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {key: self._without_secrets(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._without_secrets(item) for item in value]
        for secret in self._secrets if isinstance(value, str) else ():
            value = value.replace(secret, MASK)
        return value


def _named_values(settings: Json, name: str = "") -> Iterator[tuple[str, str]]:
    """A command's argument goes by the name of the option before it."""
    if isinstance(settings, dict):
        for key, item in settings.items():
            yield from _named_values(item, key)
    elif isinstance(settings, list):
        for before, item in pairwise(["", *settings]):
            yield from _named_values(item, before if str(before).startswith("--") else name)
    elif isinstance(settings, str):
        yield name, settings
