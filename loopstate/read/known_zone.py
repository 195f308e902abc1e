"""A time zone whose offset for these days is remembered, so that a decision need not load it.

See `system/startup.py`. Near a clock change, and for any other day, the real zone answers.
"""

from __future__ import annotations

from datetime import UTC, datetime, timedelta, tzinfo

from loopstate.model import clock
from loopstate.model.clock import DAY
from loopstate.model.record import Record
from loopstate.read.cache import Cache

_DAYS_AROUND = 3  # that a decision is likely to ask about
_DAYS_BACK = 45
_DAYS_AHEAD = 10  # few, so that a new release of the zone's rules is soon noticed
_MARGIN = 2  # days, for the offset and for the time of day


class SteadyDays(Record):
    """Days, as ordinals, in which a zone's clocks do not change."""

    first: int
    last: int
    offset: float  # seconds
    summer_time: float
    abbreviation: str

    def surround(self, now: float) -> bool:
        today = clock.local(now, UTC).toordinal()
        return self.first + _DAYS_AROUND <= today <= self.last - _DAYS_AROUND


def zone_near(name: str, now: float, cache: Cache) -> tzinfo:
    if name.startswith("UTC"):
        return clock.zone(name)
    days: SteadyDays | None = cache.load("zone", name)
    if not days or not days.surround(now):
        days = _steady_days(clock.zone(name), now)
        if not days.surround(now):
            return clock.zone(name)
        cache.save("zone", name, days)
    return _KnownZone(name, days)


def _steady_days(zone: tzinfo, now: float) -> SteadyDays:
    today = clock.local(now, zone)
    back = _days_without_change(zone, now, -DAY, _DAYS_BACK + _MARGIN)
    ahead = _days_without_change(zone, now, DAY, _DAYS_AHEAD + _MARGIN)
    return SteadyDays(
        first=today.toordinal() - back + _MARGIN,
        last=today.toordinal() + ahead - _MARGIN,
        offset=(today.utcoffset() or timedelta()).total_seconds(),
        summer_time=(today.dst() or timedelta()).total_seconds(),
        abbreviation=today.tzname() or "",
    )


def _days_without_change(zone: tzinfo, now: float, step: int, most: int) -> int:
    today = clock.local(now, zone)
    clocks = (today.utcoffset(), today.tzname())
    for days in range(most):
        then = clock.local(now + (days + 1) * step, zone)
        if (then.utcoffset(), then.tzname()) != clocks:
            return days
    return most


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
