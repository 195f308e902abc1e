"""What tokens cost at list prices, for an agent that does not say."""

from __future__ import annotations

from genai_prices import Usage, calc_price

from loopstate.agents.readings import TokenClass


def list_price(model: str, tokens: dict[str, int], calls: int) -> float | None:
    """None for a model that the table lacks. Long requests cost more, so the mean one is priced."""
    mean = {kind: tokens.get(kind, 0) // calls for kind in TokenClass}
    cached = mean[TokenClass.CACHE_CREATION] + mean[TokenClass.CACHE_READ]
    usage = Usage(
        input_tokens=mean[TokenClass.INPUT] + cached,
        cache_write_tokens=mean[TokenClass.CACHE_CREATION],
        cache_read_tokens=mean[TokenClass.CACHE_READ],
        output_tokens=mean[TokenClass.OUTPUT],
    )
    try:
        return float(calc_price(usage, model).total_price) * calls
    except (LookupError, ValueError):
        return None
