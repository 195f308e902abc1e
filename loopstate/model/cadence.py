"""When a loop's slots fall, and when its active hours are open.

Clock changes follow Debian cron: a fixed time fires once, straight after a gap if the gap
swallowed it, while a wildcard or a short interval follows real time.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from datetime import date, timedelta, tzinfo

from loopstate.model.clock import DAY, MINUTE, local, wall, zone
from loopstate.model.record import Record
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

_SEARCH_DAYS = 8 * 366  # the longest wait for a 29 February
_FORWARDS = 1
_BACKWARDS = -1


class Cadence(Record):
    every: int  # the shortest usual gap between slots, in seconds
    times: list[int] = []  # seconds after 00:00; without them, slots come each `every` seconds
    phase: int = 0
    wildcard: bool = False
    weekdays: list[int] = []  # Monday is 0; an empty list allows all
    days: list[int] = []
    months: list[int] = []
    either_day: bool = False  # cron: a restricted day and weekday are alternatives
    day_step: int = 1
    timed: bool = False  # the author chose a time of day
    zone: str | None = None

    @property
    def early(self) -> float:
        """How soon before a slot a call may serve it."""
        return min(self.every / 10, 2 * MINUTE)

    def latest(self, at: float, tz: tzinfo) -> float | None:
        """Find the last slot at or before `at`."""
        for slots in self._days(at, tz, _BACKWARDS):
            index = bisect_right(slots, at)
            if index > 0:
                return slots[index - 1]
        return None

    def following(self, at: float, tz: tzinfo) -> float | None:
        """Find the first slot after `at`."""
        for slots in self._days(at, tz, _FORWARDS):
            index = bisect_right(slots, at)
            if index < len(slots):
                return slots[index]
        return None

    def between(self, start: float, end: float, tz: tzinfo) -> Iterator[float]:
        """Yield the slots from `start` up to, not including, `end`."""
        days = int((end - start) // DAY) + 3  # a part-day at each end, and a clock change
        for slots in self._days(start, tz, _FORWARDS, days):
            yield from slots[bisect_left(slots, start) : bisect_left(slots, end)]

    def _days(
        self, at: float, tz: tzinfo, step: int, count: int = _SEARCH_DAYS
    ) -> Iterator[Sequence[float]]:
        """Yield each day's slots, from the day of `at` onwards or backwards."""
        if self.zone:
            tz = zone(self.zone)
        first = local(at, tz).date()
        for offset in range(count):
            day = first + timedelta(offset * step)
            if self._falls_on(day):
                yield self._slots(day, tz)

    def _falls_on(self, day: date) -> bool:
        if self.months and day.month not in self.months:
            return False
        if not self._is_in_step(day):
            return False
        by_date = not self.days or day.day in self.days
        by_weekday = not self.weekdays or day.weekday() in self.weekdays
        if self.either_day:
            return by_date or by_weekday
        return by_date and by_weekday

    def _is_in_step(self, day: date) -> bool:
        days = day.toordinal() - 1  # since a Monday
        if self.day_step % 7 == 0:
            # Whole weeks are counted as weeks, so that "every 2 weeks on Friday" can fire.
            return (days // 7) % (self.day_step // 7) == 0
        return days % self.day_step == 0

    def _slots(self, day: date, tz: tzinfo) -> Sequence[float]:
        midnight = wall(day, 0, tz)
        start = int(midnight.timestamp())
        end = int(wall(day, DAY, tz).timestamp())
        if not self.times:
            # Aligned to standard time, so that a clock change never moves the grid.
            standard = (midnight.utcoffset() or timedelta()) - (midnight.dst() or timedelta())
            until_first = (self.phase - int(standard.total_seconds()) - start) % self.every
            return range(start + until_first, end, self.every)
        if end - start == DAY:
            return [start + seconds for seconds in self.times]
        instants = set()
        for seconds in self.times:
            instants.update(self._instants(day, seconds, tz))
        return sorted(instants)

    def _instants(self, day: date, seconds: int, tz: tzinfo) -> list[float]:
        """List the instants at which a wall-clock time fires on the day of a clock change."""
        time = wall(day, seconds, tz)
        # In a repeated hour these are its two occurrences. In a gap they come out reversed.
        first = time.timestamp()
        second = time.replace(fold=1).timestamp()
        is_in_gap = first > second
        if is_in_gap and self.wildcard:
            return []
        if is_in_gap:
            return self._instants(day, seconds + MINUTE, tz)
        if self.wildcard:
            return [first, second]
        return [first]


class Window(Record):
    """Active hours. An `end` at or before `start` lies on the next day."""

    start: int = 0
    end: int = DAY
    weekdays: list[int] = []
    zone: str | None = None

    def opens(self, at: float, tz: tzinfo) -> float:
        """Return `at` itself if the window is open then, or else its next opening."""
        if self.zone:
            tz = zone(self.zone)
        end = self.end
        if end <= self.start:
            end += DAY
        day = local(at, tz).date() - timedelta(days=1)  # yesterday's may still be open
        while not self._opens_on(day) or wall(day, end, tz).timestamp() <= at:
            day += timedelta(days=1)
        return max(at, wall(day, self.start, tz).timestamp())

    def _opens_on(self, day: date) -> bool:
        return not self.weekdays or day.weekday() in self.weekdays
