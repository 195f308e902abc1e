"""The croniter adapter: five-field cron, with Debian's meanings, expanded into a Cadence."""

from __future__ import annotations

import re
from datetime import UTC
from functools import lru_cache
from itertools import pairwise

from loopstate.model.cadence import Cadence
from loopstate.model.clock import DAY, HOUR, MINUTE

_NAMED = r"(?:[\d*/,-]|jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)+"
_EXPRESSION = rf"(?<![^\s`\"'(:])(?<!\d:)[\d*][\d*/,-]*(?: {_NAMED}){{4,}}(?![^\s`\"'),.;])"
_MACROS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def find_cron(text: str) -> str | None:
    text = " ".join(text.lower().replace("\\*", "*").split())
    match = re.search(_EXPRESSION, text)
    return match[0] if match else _MACROS.get(text.strip("`\"' "))


@lru_cache(maxsize=1024)
def read_cron(expression: str) -> Cadence:
    from croniter import croniter

    fields = expression.split()
    if len(fields) != 5:
        raise ValueError(f"cron takes five fields, and this has {len(fields)}")
    # croniter reads the range 5-5 as every minute.
    single = re.sub(r"(?<![^ ,])(\w+)-\1(?:/\d+)?(?![^ ,])", r"\1", expression)
    try:
        expanded = croniter.expand(single)[0]
    except ValueError:
        raise ValueError("a cron field is malformed or out of range") from None
    minutes, hours, days, months, weekdays = (
        [value for value in field if isinstance(value, int)] for field in expanded
    )
    cadence = Cadence(
        every=DAY,
        times=sorted(
            h * HOUR + m * MINUTE for h in hours or range(24) for m in minutes or range(60)
        ),
        wildcard=fields[0][0] == "*" or fields[1][0] == "*",
        weekdays=sorted({(day - 1) % 7 for day in weekdays}),
        days=days,
        months=months,
        either_day=fields[2][0] != "*" and fields[4][0] != "*",
        timed=fields[1].isdigit(),
    )
    return cadence.but(every=shortest_gap(cadence))


def shortest_gap(cadence: Cadence) -> int:
    """The period of a cadence that is made of times of day."""
    slots, at = [], 1.7e9
    for _ in range(2 * len(cadence.times) + 14 if len(cadence.times) < 30 else 62):
        if (following := cadence.but(zone=None).following(at, UTC)) is None:
            break
        slots.append(at := following)
    return int(min((b - a for a, b in pairwise(slots)), default=DAY))
