"""Instants are seconds since the epoch. This module relates them to calendars and prints them."""

from __future__ import annotations

from datetime import UTC, date, datetime, timedelta, timezone, tzinfo

MINUTE, HOUR, DAY = 60, 3600, 86400


def zone(name: str) -> tzinfo:
    """An IANA zone, `UTC`, or a fixed offset written `UTC+08:00`."""
    if name == "UTC":
        return UTC
    if name.startswith(("UTC+", "UTC-")):
        offset = timedelta(hours=int(name[4:6]), minutes=int(name[7:9]))
        return timezone(offset if name[3] == "+" else -offset)
    from zoneinfo import ZoneInfo

    return ZoneInfo(name)


def local(at: float, tz: tzinfo) -> datetime:
    return datetime.fromtimestamp(at, tz)


def wall(day: date, seconds: int, tz: tzinfo) -> datetime:
    """The wall-clock time `seconds` after a day's 00:00."""
    return datetime(day.year, day.month, day.day, tzinfo=tz) + timedelta(seconds=seconds)


def day_start(at: float, tz: tzinfo, days_later: int = 0) -> float:
    return wall(local(at, tz).date(), days_later * DAY, tz).timestamp()


def iso(at: float) -> str:
    return local(at, UTC).isoformat(timespec="seconds")[:19] + "Z"


def iso_or_none(at: float | None) -> str | None:
    return None if at is None else iso(at)


def moment(at: float, now: float, tz: tzinfo) -> str:
    """`14:02 UTC`, with the date when it is not today."""
    then = local(at, tz)
    return then.strftime("%H:%M %Z" if then.date() == local(now, tz).date() else "%F %H:%M %Z")


def span(seconds: float) -> str:
    for size, unit in ((DAY, "d"), (HOUR, "h"), (MINUTE, "m")):
        if seconds >= size:
            return f"{round(seconds / size, 1):g}{unit}"
    return f"{round(seconds, 1):g}s"
