"""A loop's starts as weekdays, hours and minutes, which is all that other schedulers can take."""

from __future__ import annotations

import math
from collections.abc import Iterator
from datetime import tzinfo

from loopstate.model import clock
from loopstate.model.cadence import Cadence, Window
from loopstate.model.clock import DAY, HOUR, MINUTE
from loopstate.model.policy import Loop, Policy
from loopstate.model.record import Record

_WEEK = 7 * DAY
_MINUTES_IN_A_WEEK = 7 * 24 * 60
_WEEKS_AHEAD = 56  # a year, and some weeks by which a clock change can move


class TimetableRow(Record):
    """A set of starts: each of the minutes, in each of the hours, on each of the weekdays."""

    weekdays: list[int]  # Monday is 0; an empty list is every day
    hours: list[int]
    minutes: list[int]


def timetable(
    loop: Loop, policy: Policy, tz: tzinfo, now: float, least_gap: int = 1
) -> list[TimetableRow]:
    """List rows in `tz` that cover each of the loop's starts, in summer, in winter and between.

    They may cover more, such as every day for a monthly loop; the gate answers those `not-due`.
    No two times are closer than `least_gap` minutes.
    """
    wanted = set()  # minutes since Monday's 00:00
    for at in _sample_starts(loop, policy, now):
        time = clock.local(math.ceil(at / MINUTE) * MINUTE, tz)
        wanted.add((time.weekday() * 24 + time.hour) * 60 + time.minute)

    week: dict[int, dict[int, set[int]]] = {}  # the minutes, by weekday and hour
    for minute_of_week in _spaced(sorted(wanted), least_gap):
        hour_of_week, minute = divmod(minute_of_week, 60)
        weekday, hour = divmod(hour_of_week, 24)
        week.setdefault(weekday, {}).setdefault(hour, set()).add(minute)

    rows: list[TimetableRow] = []
    for weekday in sorted(week):
        for new in _rows_of_day(weekday, week[weekday]):
            _merge(rows, new)
    for row in rows:
        if len(row.weekdays) == 7:
            row.weekdays = []
    return rows


def field(numbers: list[int], out_of: int, digits: int = 1) -> str:
    """Write a list with commas, or `*` if it has every value."""
    if len(numbers) == out_of:
        return "*"
    return ",".join(str(number).zfill(digits) for number in numbers)


def _spaced(minutes: list[int], least_gap: int) -> list[int]:
    """Put off each time that comes too soon after the last, by less than the gap.

    The week is gone through twice, since its end bears on its start.
    """
    spaced: list[int] = []
    for minute in [each - _MINUTES_IN_A_WEEK for each in minutes] + minutes:
        if not spaced:
            spaced.append(minute)
        elif minute > spaced[-1]:
            spaced.append(max(minute, spaced[-1] + least_gap))
    return [minute for minute in spaced if 0 <= minute < _MINUTES_IN_A_WEEK]


def _sample_starts(loop: Loop, policy: Policy, now: float) -> Iterator[float]:
    assert loop.cadence
    exact = _repeating_weekly(loop.cadence)
    cadence = exact or Cadence(_polling_step(loop.cadence))
    window = loop.active_hours
    for start in _weeks_of_each_kind(loop, policy, now):
        for slot in cadence.between(start, start + _WEEK, policy.tz):
            if not window:
                yield slot
                continue
            yield window.opens(slot, policy.tz)
            if not exact:  # a slot may fall between the last look and closing time
                yield from _last_open_minute(window, slot, cadence.every, policy.tz)


def _weeks_of_each_kind(loop: Loop, policy: Policy, now: float) -> list[float]:
    """Return a week for each way in which the clocks stand or change, in the coming year."""
    zones = [policy.tz]
    for each in (loop.cadence, loop.active_hours):
        if each and each.zone:
            zones.append(clock.zone(each.zone))
    weeks: dict[object, float] = {}
    for number in range(_WEEKS_AHEAD):
        start = now + number * _WEEK
        # A day's margin on each side, so that no change falls unseen between two weeks.
        times = (start - DAY, start, start + _WEEK, start + _WEEK + DAY)
        offsets = tuple(clock.local(at, zone).utcoffset() for zone in zones for at in times)
        weeks.setdefault(offsets, start)
    return list(weeks.values())


def _last_open_minute(window: Window, until: float, span: int, tz: tzinfo) -> Iterator[float]:
    """Yield the window's last minute, if it closed within `span` seconds before `until`."""
    for at in range(int(until) - span, int(until), MINUTE):
        if window.opens(at, tz) == at and window.opens(at + MINUTE, tz) != at + MINUTE:
            yield at


def _repeating_weekly(cadence: Cadence) -> Cadence | None:
    """Find a cadence that repeats weekly, and has all of this one's slots, and not too many."""
    if cadence.times:
        weekly = cadence.but(days=[], months=[], day_step=1, either_day=False)
        if cadence.either_day:  # its days of the month fall on any weekday
            weekly.weekdays = []
        return weekly
    step = math.gcd(cadence.every, DAY)
    if step % MINUTE or step < _polling_step(cadence):
        return None
    return cadence.but(every=step)


def _polling_step(cadence: Cadence) -> int:
    """Say how often to look, where the slots drift through the day."""
    if cadence.every < HOUR:
        return MINUTE
    return 15 * MINUTE


def _rows_of_day(weekday: int, minutes_by_hour: dict[int, set[int]]) -> list[TimetableRow]:
    """Make a day's rows. Hours that have the same minutes share a row."""
    hours_by_minutes: dict[frozenset[int], list[int]] = {}
    for hour, minutes in minutes_by_hour.items():
        hours_by_minutes.setdefault(frozenset(minutes), []).append(hour)
    return [
        TimetableRow([weekday], sorted(hours), sorted(minutes))
        for minutes, hours in hours_by_minutes.items()
    ]


def _merge(rows: list[TimetableRow], new: TimetableRow) -> None:
    """Add a row. Days that have the same times share a row."""
    for row in rows:
        if row.hours == new.hours and row.minutes == new.minutes:
            row.weekdays += new.weekdays
            return
    rows.append(new)
