"""A cap: how much of one unit a loop, all loops or the machine may use in one period."""

from __future__ import annotations

from datetime import timedelta, tzinfo

from loopstate.model.clock import HOUR, MINUTE, local, wall
from loopstate.model.places import Place
from loopstate.model.record import Record
from loopstate.model.word import Word
from loopstate.model.wording import amount, dollars


class Unit(Word):
    RUNS = "runs"
    TOKENS = "tokens"
    USD = "usd"

    def figure(self, count: float) -> str:
        """Spell a count without the unit's name: `96`, `2.5M` or `$0.40`."""
        if self == Unit.USD:
            return dollars(count)
        if self == Unit.TOKENS:
            return amount(count)
        return f"{count:,.0f}"

    def spelled(self, count: float) -> str:
        """Spell a count so that it stands alone: `96 runs`, `2.5M tokens` or `$0.40`."""
        if self == Unit.USD:
            return dollars(count)
        if count == 1:
            return f"1 {self.removesuffix('s')}"
        return f"{self.figure(count)} {self}"


class Period(Word):
    RUN = "run"
    HOUR = "hour"
    DAY = "day"
    WEEK = "week"
    MONTH = "month"

    @property
    def current(self) -> str:
        return "today" if self == Period.DAY else f"this {self}"

    def bounds(self, at: float, tz: tzinfo) -> tuple[float, float]:
        """Find the start and end of the calendar's period around a time. Weeks start on Monday."""
        time = local(at, tz)
        if self == Period.HOUR:
            start = int(at) - time.minute * MINUTE - time.second
            return start, start + HOUR
        first = time.date()
        following = first + timedelta(days=1)
        if self == Period.WEEK:
            first -= timedelta(days=first.weekday())
            following = first + timedelta(days=7)
        elif self == Period.MONTH:
            first = first.replace(day=1)
            following = (first + timedelta(days=31)).replace(day=1)
        return wall(first, 0, tz).timestamp(), wall(following, 0, tz).timestamp()


LONG_PERIODS = (Period.WEEK, Period.MONTH)

# Each setting that is a cap. `Loop` has a field for each, and `Policy` for each but a run's.
CAP_KEYS = {
    "max_runs_per_hour": (Unit.RUNS, Period.HOUR),
    "max_runs_per_day": (Unit.RUNS, Period.DAY),
    "daily_tokens": (Unit.TOKENS, Period.DAY),
    "weekly_tokens": (Unit.TOKENS, Period.WEEK),
    "monthly_tokens": (Unit.TOKENS, Period.MONTH),
    "daily_usd": (Unit.USD, Period.DAY),
    "weekly_usd": (Unit.USD, Period.WEEK),
    "monthly_usd": (Unit.USD, Period.MONTH),
    "max_tokens_per_run": (Unit.TOKENS, Period.RUN),
    "max_usd_per_run": (Unit.USD, Period.RUN),
}


class Cap(Record):
    loop: str | None  # None for one that all loops share
    unit: Unit
    period: Period
    limit: float
    place: Place | None
    is_a_sum: bool = False  # nobody stated it: it is the sum of the loops' daily tokens
    is_the_machines: bool = False  # the listed repositories share it

    def key_at(self, at: float, tz: tzinfo) -> str:
        """Name the cap's unit, and its period around a time."""
        return f"{self.unit} {self.period} {self.period.bounds(at, tz)[0]:.0f}"

    def __str__(self) -> str:
        each = "an hour" if self.period == Period.HOUR else f"a {self.period}"
        return f"{self.unit.spelled(self.limit)} {each}"


def stated_caps(settings: Record, loop: str | None, places: dict[str, Place]) -> list[Cap]:
    """List the caps among the fields of a `Loop` or a `Policy`."""
    caps = []
    for key, (unit, period) in CAP_KEYS.items():
        limit = getattr(settings, key, None)
        if limit is not None:
            caps.append(Cap(loop, unit, period, limit, places.get(key)))
    return caps
