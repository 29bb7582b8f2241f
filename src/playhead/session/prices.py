"""What a model call costs, at the prices that genai-prices ships. Nothing is fetched."""

from functools import lru_cache

from playhead.session.messages import Usage

_BELOW_ANY_TIER = 32_000  # input tokens; some models charge more for longer prompts
_SAMPLE = 1000


def cost_of(model: str | None, usage: Usage) -> float | None:
    """In US dollars. None where the model or the usage is unknown."""
    if not model or usage.input_tokens is None or (rates := _rates(model)) is None:
        return None
    cached = usage.cache_read_tokens or 0, usage.cache_write_tokens or 0
    counts = (max(usage.input_tokens - sum(cached), 0), usage.output_tokens or 0, *cached)
    if usage.input_tokens > _BELOW_ANY_TIER:
        return _look_up(model, *counts)
    return round(sum(count * rate for count, rate in zip(counts, rates, strict=True)), 10)


@lru_cache(maxsize=256)
def _rates(model: str) -> list[float] | None:
    """For each kind of token. Asking the library about every call would take a quarter of all ingest's time."""
    try:
        return [_look_up(model, *(_SAMPLE * (at == kind) for at in range(4))) / _SAMPLE for kind in range(4)]
    except (LookupError, ValueError):
        return None


def _look_up(model: str, fresh: int, output: int, read: int, written: int) -> float:
    import genai_prices

    usage = genai_prices.Usage(
        input_tokens=fresh + read + written, output_tokens=output, cache_read_tokens=read, cache_write_tokens=written
    )
    return float(genai_prices.calc_price(usage, model.rpartition("/")[2]).total_price)
