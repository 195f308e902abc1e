"""Values as the text that reads back as the same value."""

from __future__ import annotations

from collections.abc import Iterator

from loopstate.model.cadence import Cadence, Window
from loopstate.model.clock import DAY, HOUR, MINUTE
from loopstate.model.policy import Condition
from loopstate.read.values.schedule import read_schedule
from loopstate.read.values.time_words import DAY_NAMES

MANUAL = "manual"


def duration(seconds: float) -> str:
    for unit, size in (("d", DAY), ("h", HOUR), ("m", MINUTE)):
        if seconds and seconds % size == 0:
            return f"{int(seconds // size)}{unit}"
    return f"{seconds:.10g}s"


def window(hours: Window) -> str:
    parts = [_days(hours.weekdays), f"{_clock(hours.start)}-{_clock(hours.end)}", hours.zone]
    return " ".join(part for part in parts if part)


def conditions(value: list[Condition]) -> list[object]:
    spelled: list[object] = []
    for condition in value:
        argument = condition.paths or condition.command
        name = str(condition.watch)
        if argument:
            spelled.append({name: argument})
        else:
            spelled.append(name)
    return spelled


def cadence(value: Cadence | None, written: str) -> str:
    """Spell a cadence in the plainest way, or as written if no plainer one means the same."""
    if value is None:
        return MANUAL
    for spelling in _spellings(value):
        text = f"{spelling} {value.zone or ''}".strip()
        try:
            if read_schedule(text).cadence == value:
                return text
        except ValueError:
            continue
    return written


def _spellings(value: Cadence) -> Iterator[str]:
    days = _days(value.weekdays)
    times = ", ".join(_clock(time) for time in value.times[:24])
    periods = [duration(value.every), duration(value.day_step * DAY)]
    if value.days:
        ordinals = value.days
        if value.weekdays:
            ordinals = [day // 7 for day in value.days if day % 7 == 0]
        name = "monthly"
        if value.months:
            name = "quarterly"
        periods = [f"{name} on the {' and '.join(_ordinal(number) for number in ordinals)}"]
    offset = value.phase
    if value.times:
        offset = value.times[0]
    for period in periods:
        for detail in ("", f"at :{offset // MINUTE:02}", _clock(offset), times):
            yield " ".join(part for part in (period, days, detail) if part)
    yield from _cron_lines(value)


def _cron_lines(value: Cadence) -> Iterator[str]:
    minutes = sorted({time % HOUR // MINUTE for time in value.times})
    hours = sorted({time // HOUR for time in value.times})
    weekdays = sorted((day + 1) % 7 for day in value.weekdays)
    rest = " ".join(_listed(numbers) for numbers in (value.days, value.months, weekdays))
    for minute_field in _cron_fields(minutes, 60):
        for hour_field in _cron_fields(hours, 24):
            yield f"{minute_field} {hour_field} {rest}"


def _cron_fields(numbers: list[int], count: int) -> Iterator[str]:
    if len(numbers) == count:
        yield "*"
    elif len(numbers) > 1 and numbers == list(range(0, count, numbers[1])):
        yield f"*/{numbers[1]}"
    yield _listed(numbers)


def _listed(numbers: list[int]) -> str:
    if len(numbers) > 2 and numbers == list(range(numbers[0], numbers[-1] + 1)):
        return f"{numbers[0]}-{numbers[-1]}"
    return ",".join(map(str, numbers)) or "*"


def _days(weekdays: list[int]) -> str:
    names = [DAY_NAMES[day].title() for day in weekdays]
    if len(names) > 2 and weekdays == list(range(weekdays[0], weekdays[-1] + 1)):
        return f"{names[0]}-{names[-1]}"
    return ", ".join(names)


def _clock(seconds: int) -> str:
    return f"{seconds // HOUR:02}:{seconds % HOUR // MINUTE:02}"


def _ordinal(number: int) -> str:
    endings = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd"}
    return f"{number}{endings.get(number, 'th')}"
