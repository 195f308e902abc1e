"""How much of each cap is used, as `status`, `plan` and `audit` show it."""

from __future__ import annotations

from loopstate.decide import budget
from loopstate.decide.situation import Situation
from loopstate.model.caps import Cap, Period, Unit
from loopstate.model.record import Record
from loopstate.model.results import Instant


class CapUse(Record):
    loop: str | None  # None for one that all loops share
    unit: Unit
    period: Period
    limit: float
    used: float  # spent or reserved, in the period that is under way
    resets_at: Instant

    @classmethod
    def of(cls, situation: Situation, cap: Cap) -> CapUse:
        ends = Instant(cap.period.bounds(situation.now, situation.zone_of(cap))[1])
        return CapUse(cap.loop, cap.unit, cap.period, cap.limit, budget.used(situation, cap), ends)

    def __str__(self) -> str:
        limit = self.unit.spelled(self.limit)
        return f"{self.unit.figure(self.used)} of {limit} {self.period.current}"

    @property
    def is_in_the_daily_figures(self) -> bool:
        """Whether a report shows it anyway, beside the day's tokens and a loop's runs."""
        if self.period != Period.DAY:
            return False
        return self.unit == Unit.TOKENS or (self.unit == Unit.RUNS and self.loop is not None)


def of_all_caps(situation: Situation) -> list[CapUse]:
    """List each cap that has a period of the calendar, with how much of it is used."""
    caps = situation.policy.all_caps
    return [CapUse.of(situation, cap) for cap in caps if cap.period != Period.RUN]


def of_the_machine(situation: Situation) -> list[CapUse]:
    return [CapUse.of(situation, cap) for cap in situation.machine.settings.summed_caps]


def sentences(uses: list[CapUse]) -> list[str]:
    """Put the caps that the daily figures leave out into words, a line for each owner."""
    by_owner: dict[str, list[str]] = {}
    for use in uses:
        if not use.is_in_the_daily_figures:
            by_owner.setdefault(use.loop or "all loops", []).append(str(use))
    return [f"{owner}: {', '.join(parts)}" for owner, parts in by_owner.items()]
