"""What live calls have cost so far."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from msgspec import Struct, field


class Spend(Struct):
    dollars: float = 0.0
    unpriced: set[str] = field(default_factory=set)  # models whose calls are missing from `dollars`

    def add(self, model: str, cost: float | None) -> None:
        if cost is None:
            self.unpriced.add(model)
        else:
            self.dollars += cost


_shared: ContextVar[Spend | None] = ContextVar("spend", default=None)


@contextmanager
def shared_spend() -> Iterator[Spend]:
    """Every Upstream made inside the block adds to one total, so that one cap covers both sides of a run."""
    spend = Spend()
    token = _shared.set(spend)
    try:
        yield spend
    finally:
        _shared.reset(token)


def current_spend() -> Spend:
    return _shared.get() or Spend()
