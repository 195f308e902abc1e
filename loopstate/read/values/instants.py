"""Dates and times, as people and agents write them."""

from __future__ import annotations

import re
from datetime import datetime

from loopstate.model import clock

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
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
_ISO_LENGTH = len("2026-06-09T14:02:00")
_LAST = 4_000_000_000  # in 2096; later dates are mistakes, and overflow arithmetic on days


def instant(text: str, timezone: str = "UTC") -> float | None:
    """Find the first date in a text, with its time. `03/04/2026` is ambiguous, and gives None."""
    try:
        try:
            time = datetime.fromisoformat(text)  # as in most lines of a long log
        except ValueError:
            time = _parsed(text)
        if time.tzinfo is None:
            time = time.replace(tzinfo=clock.zone(timezone))
        at = time.timestamp()
    except (ValueError, OverflowError):
        return None
    if 0 <= at < _LAST:
        return at
    return None


def _parsed(text: str) -> datetime:
    if ":" in text and text.endswith(" UTC"):  # the usual form, spared the patterns below
        text = text.removesuffix(" UTC") + "Z"
    elif text.startswith("Z-", _ISO_LENGTH):  # likewise, a run_id with a name
        text = text[: _ISO_LENGTH + 1]
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        text = text[:200]
    if not any(map(str.isdigit, text)):
        raise ValueError("no date")
    matches = (re.search(pattern, text.lower()) for pattern in _DATES)
    date = min(filter(None, matches), key=lambda match: match.start())
    return _with_time(_day(date), text[date.end() :])


def _day(date: re.Match[str]) -> datetime:
    day = int(date["d"])
    month = int(date["m"]) if date["m"].isdigit() else MONTHS.index(date["m"]) + 1
    may_be_american = date.groupdict().get("either") in ("/", "-")
    if may_be_american and day != month and day <= 12:
        if month <= 12:
            raise ValueError("day and month cannot be told apart")
        day, month = month, day
    return datetime(int(date["y"]), month, day)


def _with_time(day: datetime, rest: str) -> datetime:
    from loopstate.read.values.zones import zone_in

    time = re.match(_TIME, rest.lower())
    if time is None:
        return day
    hour, minute, second, half, offset = time.groups()
    hours = int(hour)
    if half:
        hours %= 12
    if half == "pm":
        hours += 12
    result = day.replace(hour=hours, minute=int(minute), second=int(second or 0))
    about_zone = rest[: time.end() + 32]
    if offset:
        about_zone = "UTC" + offset.removeprefix("z")
    zone = zone_in(about_zone)
    if zone is None:
        return result
    return result.replace(tzinfo=clock.zone(zone))
