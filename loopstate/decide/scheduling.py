"""What the scheduler does with one loop at one instant, and which loops start together."""

from __future__ import annotations

from collections.abc import Iterator

from loopstate.decide import slots
from loopstate.decide.situation import DEFER, Refusal, Request, Situation
from loopstate.model.claims import Claim
from loopstate.model.clock import DAY, MINUTE
from loopstate.model.ledger import Tick
from loopstate.model.policy import Loop, Policy

# What these wait for can end at any moment, and asking again costs nothing.
_ASK_AGAIN_AT_ONCE = ("collision", "priority", "dependency")
USUAL_WEEK = 1780272000  # 1 June 2026, a Monday far from clock changes: lint must not vary by date


def request_for(loop: Loop) -> Request:
    return Request(
        Claim(loop.id, list(loop.targets), list(loop.paths)), punctual=True, driver="run"
    )


def is_due(s: Situation, loop: Loop) -> bool:
    """A loop that has never run is first due at the slot after the scheduler first sees it."""
    if not loop.cadence:
        return False
    tick = s.ledger.ticks.setdefault(loop.id, Tick(s.now))
    if tick.first_seen > s.now:  # the clock has stepped back
        tick.first_seen = s.now
    slot, served = loop.cadence.latest(s.now, s.tz), slots.last_served(s, loop)
    if slot is None or (slot <= served if served is not None else slot < tick.first_seen):
        return False
    return not (
        tick.retry_at and s.now < tick.retry_at and tick.active_hours == repr(loop.active_hours)
    )


def note_refusal(s: Situation, loop: Loop, refusal: Refusal) -> bool:
    """Remember when to ask again. Returns whether the refusal is new for its slot and reason."""
    tick, slot = s.ledger.ticks[loop.id], slots.slot_for(s, loop, request_for(loop))
    if tick.slot != slot:
        tick.slot, tick.logged = slot, []
    waits = refusal.decision == DEFER and refusal.reason not in _ASK_AGAIN_AT_ONCE
    tick.retry_at, tick.active_hours = refusal.retry_at if waits else None, repr(loop.active_hours)
    if refusal.reason in tick.logged:
        return False
    tick.logged.append(refusal.reason)
    return True


def next_event(s: Situation, loops: list[Loop]) -> float:
    """The next instant at which the clock alone can make a loop due."""
    times = [loop.cadence.following(s.now, s.tz) for loop in loops if loop.cadence]
    times += [tick.retry_at for tick in s.ledger.ticks.values()]
    times += [claim.expires and claim.expires + s.skew for claim in (*s.ledger.leases, *s.waits)]
    times.append(s.history.day_end)
    return min(at for at in times if at and at > s.now)


def starts(loop: Loop, start: float, end: float, policy: Policy) -> Iterator[float]:
    """The loop's slots in a period that fall within its active hours."""
    hours, tz = loop.active_hours, policy.tz
    for at in loop.cadence.between(start, end, tz) if loop.cadence else ():
        if not hours or hours.opens(at, tz) == at:
            yield at


def start_minutes(loop: Loop, policy: Policy, start: float, days: int = 8) -> set[int]:
    if not loop.cadence or loop.cadence.every < MINUTE:
        return set()
    return {int(at // MINUTE) for at in starts(loop, start, start + days * DAY, policy)}


def _acting(policy: Policy) -> list[Loop]:
    return [loop for loop in policy.by_priority() if loop.enabled and not loop.only_reports]


def clashes(policy: Policy, start: float, days: int = 8) -> Iterator[tuple[Loop, Loop, float]]:
    """Each action loop that starts in a minute with a higher one: the higher, it, and when."""
    first: dict[int, Loop] = {}
    acting = _acting(policy)
    for loop in acting if len(acting) > 1 else ():
        minutes = start_minutes(loop, policy, start, days)
        if shared := minutes & first.keys():
            yield first[min(shared)], loop, min(shared) * MINUTE
        first = dict.fromkeys(minutes, loop) | first


def staggered(policy: Policy, start: float) -> dict[str, int]:
    """For each clashing loop, the least shift in minutes that gives it minutes of its own."""
    delays: dict[str, int] = {}
    clashing = [loop for _, loop, _ in clashes(policy, start)]
    taken = {
        m
        for loop in _acting(policy)
        if loop not in clashing
        for m in start_minutes(loop, policy, start)
    }
    for loop in clashing:
        minutes = start_minutes(loop, policy, start)
        period = loop.cadence.every // MINUTE if loop.cadence else 0
        # A start that is rarer than hourly stays within its hour, and so within its day.
        past = (
            {time // MINUTE % 60 for time in loop.cadence.times}
            if loop.cadence and period > 60
            else ()
        )
        shifts = (
            d
            for d in (*range(1, min(60, period)), *range(-1, -60, -1))
            if all(0 <= m + d < 60 for m in past) and (d > 0 or past)
        )
        if delay := next((d for d in shifts if taken.isdisjoint(m + d for m in minutes)), 0):
            delays[loop.id] = delay
        taken.update(minute + delay for minute in minutes)
    return delays
