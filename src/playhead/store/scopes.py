"""Which store methods a server offers, and the token scope that each needs. An unmarked method is local only."""

from collections.abc import Callable
from typing import Literal, TypeAlias, TypeVar

Scope: TypeAlias = Literal["read", "write", "ingest"]
Method = TypeVar("Method", bound=Callable[..., object])


def scope(needed: Scope) -> Callable[[Method], Method]:
    def mark(method: Method) -> Method:
        method.__dict__["scope"] = needed
        return method

    return mark


def scope_of(method: object) -> Scope | None:
    return getattr(method, "scope", None)
