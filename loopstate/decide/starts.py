"""When loops start by their schedules, which start in the same minute, and how to part them."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import tzinfo

from loopstate.model.cadence import Cadence
from loopstate.model.clock import DAY, HOUR, MINUTE
from loopstate.model.policy import Loop, Policy
from loopstate.model.record import Record

USUAL_WEEK = 1780272000  # 1 June 2026, a Monday far from clock changes: lint must not vary by date


class Clash(Record):
    """Two acting loops that start in the same minute."""

    higher: Loop
    lower: Loop
    at: float


def starts(loop: Loop, start: float, end: float, tz: tzinfo) -> Iterator[float]:
    """Yield the loop's slots in a period that fall within its active hours."""
    if not loop.cadence:
        return
    for at in loop.cadence.between(start, end, tz):
        if not loop.active_hours or loop.active_hours.opens(at, tz) == at:
            yield at


def start_minutes(loop: Loop, policy: Policy, start: float, days: int = 8) -> set[int]:
    if not loop.cadence or loop.cadence.every < MINUTE:
        return set()
    return {int(at // MINUTE) for at in starts(loop, start, start + days * DAY, policy.tz)}


def _acting_loops(policy: Policy) -> list[Loop]:
    return [loop for loop in policy.by_priority() if loop.enabled and not loop.only_reports]


def clashes(policy: Policy, start: float, days: int = 8) -> Iterator[Clash]:
    """Yield, for each acting loop, its first start in one minute with a higher one."""
    acting = _acting_loops(policy)
    if len(acting) < 2:
        return
    highest_by_minute: dict[int, Loop] = {}
    for loop in acting:
        minutes = start_minutes(loop, policy, start, days)
        shared = minutes & highest_by_minute.keys()
        if shared:
            first = min(shared)
            yield Clash(highest_by_minute[first], loop, first * MINUTE)
        highest_by_minute.update(dict.fromkeys(minutes - shared, loop))


def staggered(policy: Policy, start: float) -> dict[str, int]:
    """Find, for each clashing loop, the least shift in minutes that gives it minutes of its own."""
    clashing = {clash.lower.id: clash.lower for clash in clashes(policy, start)}
    taken: set[int] = set()
    for loop in _acting_loops(policy):
        if loop.id not in clashing:
            taken |= start_minutes(loop, policy, start)
    shifts = {}
    for loop in clashing.values():
        assert loop.cadence
        minutes = start_minutes(loop, policy, start)
        for shift in _possible_shifts(loop.cadence):
            if taken.isdisjoint(minute + shift for minute in minutes):
                shifts[loop.id] = shift
                break
        taken.update(minute + shifts.get(loop.id, 0) for minute in minutes)
    return shifts


def _possible_shifts(cadence: Cadence) -> list[int]:
    later = list(range(1, min(60, cadence.every // MINUTE)))
    if cadence.every <= HOUR or not cadence.times:
        return later
    # A start that is rarer than hourly stays within its hour, and so within its day.
    past_the_hour = [time // MINUTE % 60 for time in cadence.times]
    earlier = list(range(-1, -60, -1))
    return [
        shift for shift in later + earlier if -min(past_the_hour) <= shift < 60 - max(past_the_hour)
    ]
