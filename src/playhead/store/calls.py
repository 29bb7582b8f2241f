"""The store's marked methods as an HTTP API. The server and the remote store both read it from here."""

import functools
import inspect
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, get_args, get_origin, get_type_hints

import msgspec

from playhead.store import Store
from playhead.store.scopes import Scope, scope_of

API_PREFIX = "/api/v1"
IMPORT_PREFIX = "/api/import"  # before OTLP's own paths

_LAZY = (Iterator, Iterable, Generator)


@dataclass(frozen=True)
class Call:
    area: str
    method: str
    function: Callable[..., Any]
    scope: Scope

    @property
    def path(self) -> str:
        return f"{API_PREFIX}/{self.area}/{self.method}"

    @functools.cached_property
    def parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.function).parameters.values())[1:]

    @functools.cached_property
    def arguments(self) -> type[msgspec.Struct]:
        """The request's body. Nothing but these types is ever built from it."""
        fields: list[Any] = [
            (each.name, _as_list(self._hints[each.name]), *([] if each.default is each.empty else [each.default]))
            for each in self.parameters
        ]
        return msgspec.defstruct("Arguments", fields, kw_only=True, forbid_unknown_fields=True)

    @property
    def streams(self) -> bool:
        """Whether the result travels as one JSON value a line."""
        return get_origin(self._hints["return"]) in _LAZY

    @property
    def result(self) -> Any:
        return get_args(self._hints["return"])[0] if self.streams else self._hints["return"]

    @functools.cached_property
    def _hints(self) -> dict[str, Any]:
        return get_type_hints(self.function)


@functools.cache
def calls() -> dict[tuple[str, str], Call]:
    return {
        (area, method): Call(area, method, function, scope)
        for area, kind in get_type_hints(Store).items()
        for method, function in inspect.getmembers(kind, inspect.isfunction)
        if (scope := scope_of(function))
    }


def _as_list(hint: Any) -> Any:
    return list[get_args(hint)[0]] if get_origin(hint) in _LAZY else hint  # type: ignore[misc]
