"""Models' list prices, from the genai-prices table.

The table takes 0.15 s to load, and each hook is a new process. So a model's rates are read from it
once a day, and kept in the cache.
"""

from __future__ import annotations

import time

from loopstate.agents.readings import CACHED_FOR_AN_HOUR, TokenClass
from loopstate.model.clock import DAY
from loopstate.model.record import Record
from loopstate.read.cache import Cache
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation


class PriceTier(Record):
    above: int  # it is for requests with more input than this
    rates: dict[str, float]  # dollars for one more token of each kind


def list_price(model: str, tokens: dict[str, int], calls: int) -> float | None:
    """Price tokens at the rates for their mean request. None for a model that the table lacks."""
    tiers = _tiers(model)
    if not tiers:
        return None
    reached = [tier for tier in tiers if _input_of(tokens) // calls > tier.above]
    rates = (reached or tiers[:1])[-1].rates
    written = tokens.get(TokenClass.CACHE_CREATION, 0)
    tokens = tokens | {CACHED_FOR_AN_HOUR: min(tokens.get(CACHED_FOR_AN_HOUR, 0), written)}
    return sum(rate * tokens.get(kind, 0) for kind, rate in rates.items())


def _input_of(tokens: dict[str, int]) -> int:
    return sum(tokens.get(kind, 0) for kind in TokenClass if kind != TokenClass.OUTPUT)


def _tiers(model: str) -> list[PriceTier]:
    cache, today = Cache("prices"), str(time.time() // DAY)
    tiers: list[PriceTier] | None = cache.load(model, today)
    if tiers is None:
        tiers, holds_all_day = _look_up(model)
        if holds_all_day:
            cache.save(model, today, tiers)
    return tiers


def _look_up(model: str) -> tuple[list[PriceTier], bool]:
    """Return the model's tiers, lowest first, and whether they hold at every hour."""
    from genai_prices.types import ModelPrice, TieredPrices, TimeOfDateConstraint

    try:
        found = _ask_table(model, {TokenClass.INPUT: 1})
        starts = {0}
        for price in vars(found.model_price).values():
            if isinstance(price, TieredPrices):
                starts.update(tier.start for tier in price.tiers)
        tiers = [PriceTier(start, _rates(model, start + 1)) for start in sorted(starts)]
    except (LookupError, ValueError):
        return [], True
    offers = [] if isinstance(found.model.prices, ModelPrice) else found.model.prices
    return tiers, not any(isinstance(each.constraint, TimeOfDateConstraint) for each in offers)


def _rates(model: str, input: int) -> dict[str, float]:
    """Find what one more token of each kind adds to a request with this much input."""
    request: dict[str, int] = {TokenClass.INPUT: input, TokenClass.CACHE_CREATION: 1}
    before = _ask_table(model, request).total_price
    rates = {}
    for kind in (*TokenClass, CACHED_FOR_AN_HOUR):
        after = _ask_table(model, request | {kind: request.get(kind, 0) + 1}).total_price
        rates[str(kind)] = float(after - before)
    return rates


def _ask_table(model: str, tokens: dict[str, int]) -> PriceCalculation:
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=_input_of(tokens),
        cache_write_tokens=tokens.get(TokenClass.CACHE_CREATION, 0),
        cache_write_1h_tokens=tokens.get(CACHED_FOR_AN_HOUR, 0),
        cache_read_tokens=tokens.get(TokenClass.CACHE_READ, 0),
        output_tokens=tokens.get(TokenClass.OUTPUT, 0),
    )
    return calc_price(usage, model)
