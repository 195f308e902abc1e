"""What the loops have spent in dollars. Tokens that came with no price get an estimated one."""

from __future__ import annotations

from loopstate.decide.situation import Situation
from loopstate.model.policy import Loop
from loopstate.model.record import Record

USD_PER_TOKEN = 10 / 1_000_000  # for a loop whose runs have never had a price


class DollarCap(Record):
    loop: str | None  # None for the one that all loops share
    limit: float
    place: str


class DollarSpend(Record):
    usd: float = 0
    estimated: float = 0  # how much of that


def caps_on(situation: Situation, loop: Loop) -> list[DollarCap]:
    found = []
    if loop.daily_usd is not None:
        found.append(DollarCap(loop.id, loop.daily_usd, str(loop.place("daily_usd"))))
    shared = situation.policy.daily_usd
    if shared is not None:
        found.append(DollarCap(None, shared, str(situation.policy.places.get("daily_usd"))))
    return found


def spent(situation: Situation, loop: str | None, without_lease: int | None = None) -> DollarSpend:
    """One loop's spend today or, with no name, everyone's. Live runs count by their reservation."""
    history = situation.history
    live = [lease for lease in situation.ledger.runs if lease.number != without_lease]
    names = {*history.charges, *history.only_in_ledger, *(lease.holder for lease in live)}
    if loop:
        names = {loop}
    total = DollarSpend()
    for name in names:
        costs = history.costs.get(name, {})
        unpriced = history.tokens_today(name) - sum(history.charges[name][key] for key in costs)
        unpriced += sum(lease.reserved for lease in live if lease.holder == name)
        estimate = unpriced * rate(situation, name)
        total.usd += sum(costs.values()) + estimate
        total.estimated += estimate
    return total.but(usd=round(total.usd, 6))


def rate(situation: Situation, loop: str) -> float:
    """Dollars for a token, by the loop's recent runs."""
    usd, tokens = 0.0, 0
    for run in situation.history.past(loop, situation.now):
        if run.cost and run.tokens:
            usd += run.cost
            tokens += run.tokens
    if not tokens:
        return USD_PER_TOKEN
    return usd / tokens


def shown(usd: float) -> str:
    if 0 < usd < 0.01:
        return f"${usd:.4f}"
    return f"${usd:,.2f}"
