"""Instants are seconds since the epoch. This module relates them to calendars and prints them."""

from __future__ import annotations

from datetime import UTC, date, datetime, timedelta, timezone, tzinfo

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def zone(name: str) -> tzinfo:
    """Look up an IANA zone, `UTC`, or a fixed offset written `UTC+08:00`."""
    if name == "UTC":
        return UTC
    if name.startswith(("UTC+", "UTC-")):
        return timezone(_fixed_offset(name.removeprefix("UTC")))
    from zoneinfo import ZoneInfo

    return ZoneInfo(name)


def _fixed_offset(text: str) -> timedelta:
    """Read an offset such as `+08:00` or `-03:30`."""
    hours, _, minutes = text[1:].partition(":")
    size = timedelta(hours=int(hours), minutes=int(minutes))
    if text.startswith("-"):
        return -size
    return size


def local(at: float, tz: tzinfo) -> datetime:
    """Turn an instant into a zone's date and time.

    Windows refuses `fromtimestamp` for a time before 1970 or after 3000.
    """
    return (_EPOCH + timedelta(0, at)).astimezone(tz)


def wall(day: date, seconds: int, tz: tzinfo) -> datetime:
    """Return the wall-clock time `seconds` after a day's 00:00."""
    return datetime(day.year, day.month, day.day, tzinfo=tz) + timedelta(seconds=seconds)


def day_start(at: float, tz: tzinfo, days_later: int = 0) -> float:
    return wall(local(at, tz).date(), days_later * DAY, tz).timestamp()


def iso(at: float) -> str:
    return local(at, UTC).isoformat(timespec="seconds").removesuffix("+00:00") + "Z"


def iso_or_none(at: float | None) -> str | None:
    if at is None:
        return None
    return iso(at)


def moment(at: float, now: float, tz: tzinfo) -> str:
    """Spell a time as `14:02 UTC`, with the date when it is not today."""
    then = local(at, tz)
    if then.date() == local(now, tz).date():
        return then.strftime("%H:%M %Z")
    return then.strftime("%F %H:%M %Z")


def span(seconds: float) -> str:
    for size, unit in ((DAY, "d"), (HOUR, "h"), (MINUTE, "m")):
        if seconds >= size:
            return f"{round(seconds / size, 1):g}{unit}"
    return f"{round(seconds, 1):g}s"


def duration_text(seconds: float) -> str:
    """Spell a duration in `sec`, `min` or `hours`.

    Beside token counts, `3.5m` would read as millions.
    """
    if seconds < MINUTE:
        return f"{round(seconds, 1):g} sec"
    if seconds <= HOUR:
        return f"{round(seconds / MINUTE, 1):g} min"
    return f"{round(seconds / HOUR, 1):,g} hours"
