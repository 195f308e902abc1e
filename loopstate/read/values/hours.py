"""Times of day, days of the week, and windows such as `Mon-Fri 08:00-20:00`."""

from __future__ import annotations

import re

from loopstate.model.cadence import Window
from loopstate.model.clock import DAY, HOUR, MINUTE
from loopstate.read.lexicon.vocabulary import plain
from loopstate.read.values.zones import zone_in

_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_DAY = r"\b(mon|tue|wed|thu|fri|sat|sun)(?:s|nes|r|rs|ur)?(?:days?)?\b"
TO = r" ?(?:[-–—~]|to|through|until|至|到) ?"
_CLOCK = r"(?<![\d:+])(\d\d?)(?:[:.h](\d\d)(?::\d\d)?)? ?([ap]m\b|点)?"
_RANGE = rf"{_CLOCK}{TO}{_CLOCK}(?![\d:]| ?(?:m|mins?|minutes|h|hours?|d|days?|weeks?|分钟|小时)\b)"


def weekdays(text: str) -> list[int]:
    for number, name in enumerate("一二三四五六日"):
        text = re.sub(f"(?:周|星期){name}", f" {_DAYS[number]} ", text)
    exception = r"\b(?:except|excluding|but not|not|never|no|skip|closed|off)\b|除"
    allowed, *excluded = map(_days_named, re.split(exception, " ".join(text.split())))
    barred = set().union(*excluded)
    return sorted((allowed or set(range(7))) - barred if barred else allowed)


def _days_named(text: str) -> set[int]:
    days: set[int] = set()
    if re.search(r"week ?days?|(?:business|work(?:ing)?) ?days?|工作日|平日|\bm-f\b", text):
        days.update(range(5))
    if re.search(r"weekends?|周末", text):
        days.update((5, 6))
    for first, last in re.findall(f"{_DAY}(?:{TO}{_DAY})?", text):
        start = _DAYS.index(first)
        days.update((start + i) % 7 for i in range((_DAYS.index(last or first) - start) % 7 + 1))
    return days


def _seconds(hour: str, minute: str | None, half: str | None) -> int:
    hours = int(hour) % 12 + 12 * (half == "pm") if half in ("am", "pm") else int(hour)
    seconds = hours * HOUR + int(minute or 0) * MINUTE
    if seconds > DAY or int(minute or 0) > 59:
        raise ValueError(f"{hour}:{minute or '00'} is not a time of day")
    return seconds


def times_of_day(text: str) -> list[int]:
    text = re.sub(r"\bnoon\b", "12:00", re.sub(r"\bmidnight\b", "0:00", text))
    text = re.sub(r"\bat (\d\d?)(?![\d:.]| ?[ap]m)\b", r"at \1:00", text)
    text = re.sub(r"\b\d+\.\d\d ?(?:[mhd]|min\w*|hours?|days?)\b", "", text)  # 1.25h is no time
    found = [match for match in re.finditer(_CLOCK, text) if match[2] or match[3]]
    return sorted({_seconds(*match.groups()) % DAY for match in found})


def cut_range(text: str) -> tuple[tuple[int, int] | None, str]:
    """A range of hours with minutes or am/pm in it, and the text without it."""
    for match in re.finditer(_RANGE, text):
        if match[2] or match[5] or match[6]:
            return _bounds(match), text.replace(match[0], " ")
    return None, text


def _bounds(match: re.Match[str]) -> tuple[int, int]:
    start, end = _seconds(*match.group(1, 2, 3)), _seconds(*match.group(4, 5, 6))
    if not (match[2] or match[3] or match[6]) and end < start < 12 * HOUR:
        end += 12 * HOUR  # "9-5"
    return start, end


def read_window(raw: str) -> Window:
    text = plain(raw).lower()
    if re.fullmatch(r"always|any ?time|all day|24/7|24x7", text):
        return Window()
    ranges, days = list(re.finditer(_RANGE, text)), weekdays(text)
    if len(ranges) > 1 and not re.search(r"[(=≈]", text[ranges[0].end() : ranges[1].start()]):
        raise ValueError("it has several ranges of hours; give one")
    if not ranges and (not days or re.search(r"\d", text)):
        raise ValueError("write it as `Mon-Fri 08:00-20:00`")
    start, end = _bounds(ranges[0]) if ranges else (0, DAY)
    return Window(start, end, days, zone_in(plain(raw)))
