"""Times of day, days of the week, and windows such as `Mon-Fri 08:00-20:00`.

But for `read_window`, these take text that `time_words.translate` has made.
"""

from __future__ import annotations

import re
from itertools import pairwise

from loopstate.model.cadence import Window
from loopstate.model.clock import DAY, HOUR, MINUTE
from loopstate.read.lexicon.words import Lexicon, lexicon_for
from loopstate.read.syntax.inline import plain
from loopstate.read.values.time_words import DAY_NAMES, translate
from loopstate.read.values.zones import zone_in

RANGE_WORDS = ("-", "–", "—", "~", "to")
UNITS = ("s", "m", "h", "d", "w", "mo")
_NOON = 12 * HOUR
_BEFORE_A_RANGE = ("small", "at", "x", "(", ":")  # as in "never runs between"
_DAY = f"(?:{'|'.join(DAY_NAMES)})"
_DAYS_AND_THEN_OFF = rf"\b({_DAY}(?: (?:to|and|-|/) {_DAY})?) except$"  # "weekends off"
_RESTATES = ("≈", "=", "(")


class PossibleTime:
    """A number that may be a time of day, and the words that it takes up."""

    def __init__(self, words: list[str], index: int) -> None:
        self.first = index
        self.stop = index + 1
        hour, _, rest = words[index].replace(".", ":").partition(":")
        self.hour = int(hour)
        self.is_padded = hour.startswith("0")  # so it is on the 24-hour clock
        self.minute = rest.partition(":")[0]
        self.half = ""
        if words[self.stop : self.stop + 1] in (["am"], ["pm"]):
            self.half = words[self.stop]
            self.stop += 1
        self.is_duration = any(word in UNITS for word in words[self.stop : self.stop + 1])
        self.follows_at = words[index - 1 : index] == ["at"]

    @property
    def is_plain(self) -> bool:
        """Whether it is a time without any help from the words around it."""
        return bool(self.minute or self.half) and not self.is_duration

    @property
    def seconds(self) -> int:
        hour = self.hour
        if self.half and hour <= 12:
            hour %= 12
            if self.half == "pm":
                hour += 12
        minute = int(self.minute or 0)
        seconds = hour * HOUR + minute * MINUTE
        if seconds > DAY or minute > 59:
            raise ValueError(f"{self.hour}:{self.minute or '00'} is not a time of day")
        return seconds


def clocks(words: list[str]) -> list[PossibleTime]:
    found: list[PossibleTime] = []
    for index, word in enumerate(words):
        is_taken = bool(found) and index < found[-1].stop
        if not is_taken and re.fullmatch(r"[0-9]{1,2}(?:[:.][0-9]{2}){0,2}", word):
            found.append(PossibleTime(words, index))
    return found


def weekdays(words: list[str]) -> list[int]:
    text = " ".join(words)
    if text.endswith("except"):
        text = re.sub(_DAYS_AND_THEN_OFF, r"except \1", text)
    allowed, *excluded = (_days_named(part.split()) for part in text.split("except"))
    barred = set().union(*excluded)
    if barred:
        return sorted((allowed or set(range(7))) - barred)
    return sorted(allowed)


def _days_named(words: list[str]) -> set[int]:
    days: set[int] = set()
    for index, word in enumerate(words):
        if word not in DAY_NAMES:
            continue
        last = DAY_NAMES.index(word)
        days.add(last)
        if index >= 2 and words[index - 1] in RANGE_WORDS and words[index - 2] in DAY_NAMES:
            first = DAY_NAMES.index(words[index - 2])
            days.update((first + step) % 7 for step in range((last - first) % 7))
    return days


class HourRange:
    def __init__(self, start: PossibleTime, end: PossibleTime, words: list[str]) -> None:
        self.start = start
        self.end = end
        before = [word for word in words[: start.first][-4:] if word not in _BEFORE_A_RANGE]
        self.is_excluded = before[-1:] == ["except"]  # then it runs in all other hours

    @property
    def is_plain(self) -> bool:
        return self.start.is_plain or self.end.is_plain

    def window(self, days: list[int], zone: str | None) -> Window:
        start, end = self.start.seconds, self.end.seconds
        may_be_afternoon = not (self.end.half or self.end.is_padded)
        if may_be_afternoon and end < start <= _NOON and start < end + _NOON:
            end += _NOON  # "9-5"
        takes_the_pm = self.end.half == "pm" and not (self.start.half or self.start.is_padded)
        if takes_the_pm and 0 < start < end - _NOON:
            start += _NOON  # "1-5pm"
        if self.is_excluded:
            return Window(end % DAY, start or DAY, days, zone)
        return Window(start, end, days, zone)


def hour_ranges(words: list[str]) -> list[HourRange]:
    found = []
    times = clocks(words)
    for start, end in pairwise(times):
        between = words[start.stop : end.first]
        is_joined = len(between) == 1 and between[0] in RANGE_WORDS
        if between == ["and"] and words[start.first - 1 : start.first] == ["small"]:
            is_joined = True  # "between 9:00 and 17:00"
        if is_joined and not end.is_duration:
            found.append(HourRange(start, end, words))
    return found


def read_window(raw: str, lexicon: Lexicon | None = None) -> Window:
    text = plain(raw)[:600]
    words = translate(text, lexicon or lexicon_for(text)).split()
    if " ".join(words) in ("always", "24 / 7", "24 x7", "24 x 7"):
        return Window()
    ranges, days = hour_ranges(words), weekdays(words)
    if len(ranges) > 1:
        between = words[ranges[0].end.stop : ranges[1].start.first]
        if ranges[1].is_excluded or not any(word in _RESTATES for word in between):
            raise ValueError("it has several ranges of hours; give one")
    if ranges and ranges[0].is_excluded and days:
        raise ValueError("write the hours in which loops may run, as in `Mon-Fri 08:00-20:00`")
    if ranges:
        return ranges[0].window(days, zone_in(text))
    if not days or re.search(r"\d", text):
        raise ValueError("write it as `Mon-Fri 08:00-20:00`")
    return Window(0, DAY, days, zone_in(text))
