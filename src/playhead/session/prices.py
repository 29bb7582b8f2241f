"""What a model call costs, at the prices that genai-prices ships. Nothing is fetched."""

from functools import lru_cache
from typing import TYPE_CHECKING

from playhead.session.messages import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice


def cost_of(model: str | None, usage: Usage) -> float | None:
    """In US dollars. None where the model or the usage is unknown."""
    if not model or usage.input_tokens is None or (prices := _prices(model)) is None:
        return None
    from genai_prices import Usage as Counts

    counts = {name: count for name in usage.__struct_fields__ if (count := getattr(usage, name))}
    try:
        return float(prices.calc_price(Counts(**counts))["total_price"])
    except ValueError:  # more cached tokens than input tokens
        return None


@lru_cache(maxsize=256)
def _prices(model: str) -> "ModelPrice | None":
    from genai_prices import Usage as Counts
    from genai_prices import calc_price

    try:
        return calc_price(Counts(), model.rpartition("/")[2]).model_price
    except LookupError:
        return None
