"""The sum of some model calls, each counted once, in constant memory."""

from __future__ import annotations

from collections import Counter

from loopstate.agents.prices import list_price
from loopstate.agents.readings import CACHED_FOR_AN_HOUR, ModelCall, TokenClass
from loopstate.model.record import Record

_REMEMBERED_CALLS = 256
_LONGEST_NAME = 200
_MICRO = 1_000_000


class ModelUse(Record):
    tokens: dict[str, int] = {}
    calls: int = 0
    micro_usd: int = 0  # by the agent's own figures; whole numbers add up exactly

    @property
    def classes(self) -> dict[str, int]:
        return {kind: count for kind, count in self.tokens.items() if kind != CACHED_FOR_AN_HOUR}


class CallTally(Record):
    models: dict[str, ModelUse] = {}
    recent: dict[str, ModelCall] = {}  # by id, with the newest last
    streaming: str = ""  # the id of the call whose stream is open

    def add(self, call: ModelCall) -> None:
        if call.opens_stream:
            self.streaming = call.id
        if call.closes_stream:
            call = call.but(id=self.streaming)
        known = self.recent.pop(call.id, None) or ModelCall(model=call.model)
        use = self.models.setdefault(known.model, ModelUse())
        if not known.id or not use.calls:  # a total may have replaced the start of this one
            use.calls += 1
        tokens = dict(known.tokens)
        for kind, count in call.tokens.items():
            if count > tokens.get(kind, 0):
                use.tokens[kind] = use.tokens.get(kind, 0) + count - tokens.get(kind, 0)
                tokens[kind] = count
        if call.usd and not known.usd:
            use.micro_usd += round(call.usd * _MICRO)
        if call.id:
            self.recent[call.id] = known.but(id=call.id, tokens=tokens, usd=known.usd or call.usd)
        if len(self.recent) > _REMEMBERED_CALLS:
            del self.recent[next(iter(self.recent))]


class Bill(Record):
    """What one or several tallies come to."""

    tallies: list[CallTally] = []

    @property
    def classes(self) -> dict[str, int]:
        total: dict[str, int] = {}
        for tally in self.tallies:
            for use in tally.models.values():
                for kind, count in use.classes.items():
                    total[kind] = total.get(kind, 0) + count
        return total

    @property
    def for_the_log(self) -> dict[str, object]:
        """Each class of token, and the model that was given the most of them."""
        tokens: Counter[str] = Counter()
        for tally in self.tallies:
            for model, use in tally.models.items():
                tokens[model] += sum(use.tokens.values())
        named = [model for model, _ in tokens.most_common() if model]
        if not named:
            return {"usage": self.classes}
        return {"usage": self.classes, "model": named[0][:_LONGEST_NAME]}

    @property
    def counted(self) -> int:
        """Every class but cache reads, which can be 97% of all tokens."""
        classes = self.classes
        return sum(classes.values()) - classes.get(TokenClass.CACHE_READ, 0)

    def usd(self) -> float | None:
        """Price the tallies, if any part has a price.

        A part without one is charged like the rest.
        """
        usd, priced, unpriced = 0.0, 0, 0
        for tally in self.tallies:
            for model, use in tally.models.items():
                price = _price(model, use)
                if price is None:
                    unpriced += sum(use.classes.values())
                else:
                    priced += sum(use.classes.values())
                    usd += price
        if not priced:
            return None
        return round(usd * (priced + unpriced) / priced, 6)


def _price(model: str, use: ModelUse) -> float | None:
    if use.micro_usd:
        return use.micro_usd / _MICRO
    if not model or not use.tokens:
        return None

    return list_price(model, use.tokens, use.calls)
