"""How far a tally may grow and still be within a cap in dollars.

Each hook is a new process, and the table of prices takes 0.15 s to load. So a hook that loads it
also prices a larger tally, and the hooks after it do without the table until they outgrow that one.
"""

from __future__ import annotations

from loopstate.agents.tally import Bill, CallTally, ModelUse
from loopstate.model.record import Record

_ANY_GROWTH = 10**6


class PriceCeiling(Record):
    models: dict[str, ModelUse] = {}
    usd: float | None = None  # their price, if the table has one

    def holds(self, tally: CallTally, cap: float) -> bool:
        """Whether it shows that the tally is within the cap."""
        if (self.usd or 0) > cap:
            return False
        for model, use in tally.models.items():
            most = self.models.get(model) or ModelUse()
            if use.micro_usd > most.micro_usd:
                return False
            if any(count > most.tokens.get(kind, 0) for kind, count in use.tokens.items()):
                return False
        return True


def ceiling_for(tally: CallTally, cap: float) -> PriceCeiling:
    """If there is no room to grow, it is the tally itself, with its true price."""
    usd = Bill([tally]).usd()
    if not usd:
        return PriceCeiling(_grown(tally, _ANY_GROWTH).models, usd)
    growth = cap / usd
    while growth > 1:
        grown = _grown(tally, growth)
        ceiling = PriceCeiling(grown.models, Bill([grown]).usd())
        if ceiling.holds(tally, cap):
            return ceiling
        growth /= 2  # long requests have a dearer rate
    return PriceCeiling(_grown(tally, 1).models, usd)


def _grown(tally: CallTally, growth: float) -> CallTally:
    """It has no more calls, so they are as long, and as dear, as they could be."""
    grown = CallTally()
    for model, use in tally.models.items():
        tokens = {kind: int(count * growth) for kind, count in use.tokens.items()}
        grown.models[model] = ModelUse(tokens, use.calls, int(use.micro_usd * growth))
    return grown
