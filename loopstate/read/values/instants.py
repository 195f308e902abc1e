"""Dates and times, as people and agents write them."""

from __future__ import annotations

import re
from datetime import datetime

from loopstate.model import clock

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATES = (
    r"(?<!\d)(?P<y>\d{4}) ?[-/.年] ?(?P<m>\d\d?) ?[-/.月] ?(?P<d>\d\d?)(?!\d)日?",
    r"(?<!\d)(?P<y>20\d\d)(?P<m>[01]\d)(?P<d>[0-3]\d)(?!\d)",
    r"(?<!\d)(?P<d>\d\d?)(?:st|nd|rd|th|\.)?[ -](?P<m>[a-z]{3})[a-z]*[.,]?[ -](?P<y>\d{4})",
    r"\b(?P<m>[a-z]{3})[a-z]*\.? (?P<d>\d\d?)(?:st|nd|rd|th)?,? (?P<y>\d{4})",
    r"(?<!\d)(?P<d>\d\d?)(?P<either>[./-])(?P<m>\d\d?)[./-](?P<y>\d{4})",
)
_TIME = (
    r"(?:[t_, -]| at ){0,3}(\d\d?)[:-]?(\d\d)(?:[:-]?(\d\d)(?:[.,]\d+)?)? ?([ap]m\b)?"
    r" ?(z|[+-]\d\d:\d\d|\+\d{4}|-[01]\d[03]0\b)?"
)
_LAST = 4_000_000_000  # in 2096; later dates are mistakes, and overflow arithmetic on days


def instant(text: str, timezone: str = "UTC") -> float | None:
    """The first date in a text, with its time. `03/04/2026` is ambiguous, and gives None."""
    try:
        try:
            time = datetime.fromisoformat(text)
        except ValueError:
            time = _loosely(text[:200])
        at = (time if time.tzinfo else time.replace(tzinfo=clock.zone(timezone))).timestamp()
    except (ValueError, OverflowError):
        return None
    return at if 0 <= at < _LAST else None


def _loosely(text: str) -> datetime:
    if not any(map(str.isdigit, text)):
        raise ValueError("no date")
    from loopstate.read.values.zones import zone_in

    found = [m for pattern in _DATES if (m := re.search(pattern, text.lower()))]
    date = min(found, key=lambda match: match.start())
    month = int(date["m"]) if date["m"].isdigit() else _MONTHS.index(date["m"]) + 1
    day = int(date["d"])
    if date.groupdict().get("either") in ("/", "-") and day != month and day <= 12:
        if month <= 12:
            raise ValueError("day and month cannot be told apart")
        day, month = month, day
    start, rest = datetime(int(date["y"]), month, day), text[date.end() :]
    if not (time := re.match(_TIME, rest.lower())):
        return start
    hour, minute, second, half, offset = time.groups()
    hour = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    name = (
        "UTC" if offset == "z" else zone_in(f"UTC{offset}" if offset else rest[: time.end() + 32])
    )
    return start.replace(
        hour=hour,
        minute=int(minute),
        second=int(second or 0),
        tzinfo=clock.zone(name) if name else None,
    )
