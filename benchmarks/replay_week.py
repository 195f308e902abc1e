"""A seeded week of a repository's life, and which of its events a start of a loop serves."""

import random
from dataclasses import dataclass, field
from enum import StrEnum

from loopstate.model.clock import DAY, HOUR, MINUTE

MONDAY = 1780272000  # 1 June 2026, 00:00 UTC
RED_SPELL = OUTAGE = 45 * MINUTE
USAGE_LIMIT = 5 * HOUR
MEAN_GAP = 2 * HOUR  # between a pull request's updates
CI, PULLS, CLEANUP = "ci-sweeper", "pr-babysitter", "post-merge-cleanup"


@dataclass(frozen=True)
class Rates:
    commits: int
    pulls: int
    updates: int  # of each pull request
    red_spells: int


WEEKS = {"quiet": Rates(10, 4, 3, 1), "busy": Rates(100, 40, 5, 10)}


class Update(StrEnum):
    PUSH = "push"
    FAILED_CHECK = "failed check"
    REVIEW = "review"


@dataclass(frozen=True)
class Period:
    start: float
    end: float

    def __contains__(self, at: float) -> bool:
        return self.start <= at < self.end


@dataclass(frozen=True)
class Event:
    loop: str  # whose work it is
    lasts: Period  # after which there is nothing left to serve
    target: str = ""
    update: Update = Update.PUSH


@dataclass
class Week:
    period: Period
    usage_limit: Period
    outage: Period
    events: list[Event] = field(default_factory=list)  # the earliest first

    def is_red(self, at: float) -> bool:
        return any(event.loop == CI and at in event.lasts for event in self.events)

    def open_pulls(self, at: float) -> dict[str, list[Update]]:
        pulls: dict[str, list[Update]] = {}
        for event in self.events:
            if event.loop == PULLS and at in event.lasts:
                pulls.setdefault(event.target, []).append(event.update)
        return pulls


def seeded(seed: int, rates: Rates, days: int) -> Week:
    """Everything falls at any hour alike. A shorter period gets all of a week's events."""
    chance = random.Random(seed)
    period = Period(MONDAY, MONDAY + days * DAY)

    def spell(length: float) -> Period:
        start = chance.uniform(period.start, period.end - length)
        return Period(start, start + length)

    week = Week(period, usage_limit=spell(USAGE_LIMIT), outage=spell(OUTAGE))
    for _ in range(rates.commits):
        week.events.append(Event(CLEANUP, Period(spell(0).start, float("inf"))))
    for _ in range(rates.red_spells):
        week.events.append(Event(CI, spell(RED_SPELL)))
    for number in range(1, rates.pulls + 1):
        gaps = [min(chance.expovariate(1 / MEAN_GAP), 2 * MEAN_GAP) for _ in range(rates.updates)]
        life = spell(sum(gaps))
        at = life.start
        for gap in (0, *gaps):
            at += gap
            update = chance.choice(list(Update)) if gap else Update.PUSH
            week.events.append(Event(PULLS, Period(at, life.end + DAY), f"#{number}", update))
    week.events.sort(key=lambda event: event.lasts.start)
    return week
