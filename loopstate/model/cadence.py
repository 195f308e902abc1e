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
        """The last slot at or before `at`."""
        for slots in self._days(at, tz, -1):
            if index := bisect_right(slots, at):
                return slots[index - 1]
        return None

    def following(self, at: float, tz: tzinfo) -> float | None:
        """The first slot after `at`."""
        for slots in self._days(at, tz, 1):
            if (index := bisect_right(slots, at)) < len(slots):
                return slots[index]
        return None

    def between(self, start: float, end: float, tz: tzinfo) -> Iterator[float]:
        """The slots from `start` up to, not including, `end`."""
        for slots in self._days(start, tz, 1, int((end - start) // DAY) + 3):
            yield from slots[bisect_left(slots, start) : bisect_left(slots, end)]

    def _days(
        self, at: float, tz: tzinfo, step: int, count: int = _SEARCH_DAYS
    ) -> Iterator[Sequence[float]]:
        tz = zone(self.zone) if self.zone else tz
        first = local(at, tz).date()
        for offset in range(count):
            day = first + timedelta(offset * step)
            if self._falls_on(day):
                yield self._slots(day, tz)

    def _falls_on(self, day: date) -> bool:
        by_date = not self.days or day.day in self.days
        by_weekday = not self.weekdays or day.weekday() in self.weekdays
        # Whole weeks are counted as weeks, so that "every 2 weeks on Friday" can fire.
        unit = 7 if self.day_step % 7 == 0 else 1
        return (
            ((by_date or by_weekday) if self.either_day else (by_date and by_weekday))
            and (not self.months or day.month in self.months)
            and (day.toordinal() - 1) // unit % (self.day_step // unit) == 0
        )

    def _slots(self, day: date, tz: tzinfo) -> Sequence[float]:
        midnight = wall(day, 0, tz)
        start, end = int(midnight.timestamp()), int(wall(day, DAY, tz).timestamp())
        if not self.times:
            # Aligned to standard time, so that a clock change never moves the grid.
            standard = (midnight.utcoffset() or timedelta()) - (midnight.dst() or timedelta())
            behind = (self.phase - int(standard.total_seconds()) - start) % self.every
            return range(start + behind, end, self.every)
        if end - start == DAY:
            return [start + seconds for seconds in self.times]
        return sorted({at for seconds in self.times for at in self._instants(day, seconds, tz)})

    def _instants(self, day: date, seconds: int, tz: tzinfo) -> list[float]:
        time = wall(day, seconds, tz)
        first, second = time.timestamp(), time.replace(fold=1).timestamp()
        if first <= second:
            return [first, second] if self.wildcard else [first]
        return [] if self.wildcard else self._instants(day, seconds + MINUTE, tz)


class Window(Record):
    """Active hours. An `end` at or before `start` lies on the next day."""

    start: int = 0
    end: int = DAY
    weekdays: list[int] = []
    zone: str | None = None

    def opens(self, at: float, tz: tzinfo) -> float:
        """`at` itself if the window is open then, or else its next opening."""
        tz = zone(self.zone) if self.zone else tz
        end = self.end if self.end > self.start else self.end + DAY
        day = local(at, tz).date() - timedelta(1)
        while (self.weekdays and day.weekday() not in self.weekdays) or (
            wall(day, end, tz).timestamp() <= at
        ):
            day += timedelta(1)
        return max(at, wall(day, self.start, tz).timestamp())
