"""A time zone whose offset for these days is remembered, so that a decision need not load it.

See `system/startup.py`. Near a clock change, and for any other day, the real zone answers.
"""

from __future__ import annotations

from datetime import datetime, timedelta, tzinfo

from loopstate.model import clock
from loopstate.model.clock import DAY, HOUR
from loopstate.model.record import Record
from loopstate.read.cache import Cache

_DAYS_AROUND = 3


class SteadyDays(Record):
    """Days, as ordinals, in which a zone's clocks do not change."""

    first: int
    last: int
    offset: float  # seconds
    summer_time: float
    abbreviation: str


def zone_near(name: str, now: float, cache: Cache) -> tzinfo:
    if name.startswith("UTC"):
        return clock.zone(name)
    key = f"{name} {int(now // DAY)}"
    days: SteadyDays | None = cache.load("zone", key)
    if not days:
        days = _steady_days(clock.zone(name), now)
        if not days:
            return clock.zone(name)
        cache.save("zone", key, days)
    return _KnownZone(name, days)


def _steady_days(zone: tzinfo, now: float) -> SteadyDays | None:
    today = clock.local(now, zone)
    reach = (_DAYS_AROUND + 2) * DAY  # with a margin for the offset, and for the time of day
    for step in range(-reach, reach + 1, 12 * HOUR):
        then = clock.local(now + step, zone)
        if (then.utcoffset(), then.tzname()) != (today.utcoffset(), today.tzname()):
            return None
    return SteadyDays(
        first=today.toordinal() - _DAYS_AROUND,
        last=today.toordinal() + _DAYS_AROUND,
        offset=(today.utcoffset() or timedelta()).total_seconds(),
        summer_time=(today.dst() or timedelta()).total_seconds(),
        abbreviation=today.tzname() or "",
    )


class _KnownZone(tzinfo):
    def __init__(self, name: str, days: SteadyDays) -> None:
        self._name = name
        self._days = days
        self._offset = timedelta(seconds=days.offset)

    def _knows(self, time: datetime | None) -> bool:
        return time is not None and self._days.first <= time.toordinal() <= self._days.last

    def utcoffset(self, time: datetime | None) -> timedelta | None:
        if self._knows(time):
            return self._offset
        return clock.zone(self._name).utcoffset(time)

    def dst(self, time: datetime | None) -> timedelta | None:
        if self._knows(time):
            return timedelta(seconds=self._days.summer_time)
        return clock.zone(self._name).dst(time)

    def tzname(self, time: datetime | None) -> str | None:
        if self._knows(time):
            return self._days.abbreviation
        return clock.zone(self._name).tzname(time)

    def fromutc(self, time: datetime) -> datetime:
        if self._knows(time):
            return time + self._offset
        zone = clock.zone(self._name)
        return zone.fromutc(time.replace(tzinfo=zone))
