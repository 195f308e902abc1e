"""The croniter adapter: five-field cron, with Debian's meanings, expanded into a Cadence."""

from __future__ import annotations

import re
from datetime import UTC
from functools import lru_cache
from itertools import pairwise

from loopstate.model.cadence import Cadence
from loopstate.model.clock import DAY, HOUR, MINUTE
from loopstate.read.values.unclear import Unclear

_NAMES = "jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun"
_FIELD = rf"(?:[\d*/,?#-]|{_NAMES}|[lw](?![a-km-vx-z]))+"
_EXPRESSION = rf"(?<![^\s`\"'(:])(?<!\d:)[\d*][\d*/,-]*+(?: {_FIELD}){{4,}}(?![^\s`\"'),.;])"
_MACROS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_ANY_DAY = 1.7e9  # where the search for gaps starts


def find_cron(text: str) -> str | None:
    words = text.lower().replace("\\*", "*").split()
    text = " ".join(words)
    if len(words) >= 5 and ("*" in text or not re.search("[a-z]{4}", text)):
        match = re.search(_EXPRESSION, text)
        if match:
            return match[0]
    return _MACROS.get(text.strip("`\"' "))


@lru_cache(maxsize=1024)
def read_cron(expression: str) -> Cadence:
    fields = expression.replace("?", "*").split()
    if len(fields) != 5:
        raise ValueError(f"cron takes five fields, and this has {len(fields)}")
    minute, hour, day, month, weekday = fields
    if re.fullmatch(r"\d\d?w", day):
        on_that_date = read_cron(" ".join((minute, hour, day[:-1], month, weekday)))
        raise Unclear(f"W, the nearest weekday, is passed over; write {day[:-1]}", on_that_date)
    nth = re.fullmatch(r"(\w+)#([1-4])", weekday)
    if nth and day == "*":
        week_end = 7 * int(nth[2])
        days = f"{week_end - 6}-{week_end}"
        return _with_period(_expand([minute, hour, days, month, nth[1]]).but(either_day=False))
    if re.search("[lw#]", re.sub(_NAMES, "", expression)):
        raise ValueError("L, W and # are not read here; write the days as numbers")
    return _with_period(_expand(fields))


def _expand(fields: list[str]) -> Cadence:
    from croniter import croniter

    # croniter reads the range 5-5 as every minute.
    expression = re.sub(r"(?<![^ ,])(\w+)-\1(?:/\d+)?(?![^ ,])", r"\1", " ".join(fields))
    try:
        expanded = croniter.expand(expression)[0]
    except ValueError:
        raise ValueError("a cron field is malformed or out of range") from None
    minutes, hours, days, months, weekdays = (
        [value for value in field if isinstance(value, int)] for field in expanded
    )
    times = []
    for hour in hours or range(24):
        times += [hour * HOUR + minute * MINUTE for minute in minutes or range(60)]
    minute_field, hour_field, day_field, _, weekday_field = fields
    return Cadence(
        every=DAY,
        times=sorted(times),
        wildcard=minute_field.startswith("*") or hour_field.startswith("*"),
        weekdays=sorted({(day - 1) % 7 for day in weekdays}),
        days=days,
        months=months,
        either_day=not day_field.startswith("*") and not weekday_field.startswith("*"),
        timed=hour_field.isdigit(),
    )


def _with_period(cadence: Cadence) -> Cadence:
    return cadence.but(every=shortest_gap(cadence))


def shortest_gap(cadence: Cadence) -> int:
    """Return the period of a cadence that is made of times of day."""
    is_every_day = not (cadence.weekdays or cadence.days or cadence.months or cadence.day_step > 1)
    if is_every_day and len(cadence.times) == 1:
        return DAY
    in_utc = cadence.but(zone=None)
    enough = min(2 * len(cadence.times) + 14, 72)
    slots: list[float] = []
    slot = in_utc.following(_ANY_DAY, UTC)
    while slot is not None and len(slots) < enough:
        slots.append(slot)
        slot = in_utc.following(slot, UTC)
    return int(min((later - earlier for earlier, later in pairwise(slots)), default=DAY))
