"""The daily caps, and when one is used up or passed.

The gate, `plan`, the linter and the audit all judge spend by these.
"""

from __future__ import annotations

from loopstate.decide.situation import Situation
from loopstate.model.history import Spend
from loopstate.model.places import Place
from loopstate.model.policy import Loop, Policy
from loopstate.model.record import Record
from loopstate.model.word import Word


class Unit(Word):
    TOKENS = "tokens"
    RUNS = "runs"


class Cap(Record):
    loop: str | None  # None for the aggregate, which all loops share
    unit: Unit
    limit: int
    place: Place | None  # None for an aggregate that is only the sum of the loops' caps

    def is_used_up(self, used: int) -> bool:
        return used >= self.limit

    def is_passed(self, used: int) -> bool:
        return used > self.limit


class Overrun(Record):
    cap: Cap
    used: int


def token_cap(loop: Loop) -> Cap | None:
    if loop.daily_tokens is None:
        return None
    return Cap(loop.id, Unit.TOKENS, loop.daily_tokens, loop.place("daily_tokens"))


def run_cap(loop: Loop) -> Cap | None:
    if loop.max_runs_per_day is None:
        return None
    return Cap(loop.id, Unit.RUNS, loop.max_runs_per_day, loop.place("max_runs_per_day"))


def aggregate_cap(policy: Policy) -> Cap | None:
    return _shared_cap(policy, policy.aggregate)


def _shared_cap(policy: Policy, limit: int | None) -> Cap | None:
    if limit is None:
        return None
    return Cap(None, Unit.TOKENS, limit, policy.places.get("daily_tokens"))


def token_caps(situation: Situation, loop: Loop) -> list[Cap]:
    """The caps on a loop's tokens: its own, and then the aggregate."""
    shared = _shared_cap(situation.policy, situation.shared_tokens)
    return [cap for cap in (token_cap(loop), shared) if cap]


def overruns(policy: Policy, day: dict[str, Spend]) -> list[Overrun]:
    """The caps that a day's spend, given by loop, has passed."""
    measured: list[tuple[Cap | None, int]] = []
    for name, spend in day.items():
        loop = policy.loops.get(name)
        if loop:
            measured += [(token_cap(loop), spend.tokens), (run_cap(loop), spend.runs)]
    # If only known loops spent, the sum of their caps is passed only by one that is named above.
    if policy.daily_tokens is not None or day.keys() - policy.loops.keys():
        measured.append((aggregate_cap(policy), sum(spend.tokens for spend in day.values())))
    return [Overrun(cap, used) for cap, used in measured if cap and cap.is_passed(used)]
