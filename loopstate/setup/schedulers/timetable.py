"""A loop's starts as weekdays, hours and minutes, which is all that other schedulers can take."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo

from loopstate.model import clock
from loopstate.model.cadence import Cadence
from loopstate.model.policy import Loop, Policy
from loopstate.model.record import Record

_WINTER_AND_SUMMER = (1, 7)  # months


class TimetableRow(Record):
    """Each of the minutes, in each of the hours, on each of the weekdays."""

    weekdays: list[int]  # Monday is 0; an empty list is every day
    hours: list[int]
    minutes: list[int]


def timetable(loop: Loop, policy: Policy, tz: tzinfo, now: float) -> list[TimetableRow]:
    """Rows in `tz` that cover each of the loop's starts, summer and winter.

    They may cover more, such as every day for a monthly loop; the gate answers those `not-due`.
    """
    week: dict[int, dict[int, set[int]]] = {}  # the minutes, by weekday and hour
    for at in _sample_starts(loop, policy, clock.local(now, UTC).year):
        time = clock.local(at, tz)
        week.setdefault(time.weekday(), {}).setdefault(time.hour, set()).add(time.minute)

    rows: list[TimetableRow] = []
    for weekday in sorted(week):
        for new in _rows_of_day(weekday, week[weekday]):
            _merge(rows, new)
    for row in rows:
        if len(row.weekdays) == 7:
            row.weekdays = []
    return rows


def field(numbers: list[int], out_of: int, digits: int = 1) -> str:
    """A list with commas, or `*` if it has every value."""
    if len(numbers) == out_of:
        return "*"
    return ",".join(str(number).zfill(digits) for number in numbers)


def _sample_starts(loop: Loop, policy: Policy, year: int) -> Iterator[float]:
    assert loop.cadence
    cadence = _repeating_weekly(loop.cadence)
    for month in _WINTER_AND_SUMMER:
        start = datetime(year, month, 10, tzinfo=UTC).timestamp()
        for slot in cadence.between(start, start + 7 * clock.DAY, policy.tz):
            if loop.active_hours:
                yield loop.active_hours.opens(slot, policy.tz)
            else:
                yield slot


def _repeating_weekly(cadence: Cadence) -> Cadence:
    """A cadence that is the same each week, and wakes us in time for each slot of this one."""
    fits_the_day = clock.DAY % cadence.every == 0 and cadence.every % clock.MINUTE == 0
    if not cadence.times and not fits_the_day:
        if cadence.every < clock.HOUR:
            return Cadence(clock.MINUTE)
        return Cadence(15 * clock.MINUTE)
    weekly = cadence.but(days=[], months=[], day_step=1, either_day=False)
    if cadence.either_day:  # its days of the month fall on any weekday
        weekly.weekdays = []
    return weekly


def _rows_of_day(weekday: int, minutes_by_hour: dict[int, set[int]]) -> list[TimetableRow]:
    """Hours that have the same minutes share a row."""
    hours_by_minutes: dict[frozenset[int], list[int]] = {}
    for hour, minutes in minutes_by_hour.items():
        hours_by_minutes.setdefault(frozenset(minutes), []).append(hour)
    return [
        TimetableRow([weekday], sorted(hours), sorted(minutes))
        for minutes, hours in hours_by_minutes.items()
    ]


def _merge(rows: list[TimetableRow], new: TimetableRow) -> None:
    """Days that have the same times share a row."""
    for row in rows:
        if row.hours == new.hours and row.minutes == new.minutes:
            row.weekdays += new.weekdays
            return
    rows.append(new)
