"""A cadence in prose or cron, with the hours that people attach to it."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import pairwise

from loopstate.model.cadence import Cadence
from loopstate.model.clock import DAY, HOUR, MINUTE
from loopstate.model.statements import Schedule
from loopstate.read.lexicon.words import Lexicon, lexicon_for
from loopstate.read.syntax.inline import plain, without_remarks
from loopstate.read.values import hours
from loopstate.read.values.cron import find_cron, read_cron, shortest_gap
from loopstate.read.values.periods import MONTH, QUARTER, take_period
from loopstate.read.values.quantities import MAX_DURATION
from loopstate.read.values.time_words import DAY_NAMES, translate
from loopstate.read.values.unclear import Unclear
from loopstate.read.values.zones import AMBIGUOUS, zone_in

ADVICE = "write it like `15m`, `1d 08:00`, `weekdays 09:00`, five-field cron, or `manual`"
_LONGEST = 600
_LIST_WORDS = (",", "/", "and", "&", "+", "、", "at", "or")
_DAY_WORDS = (*DAY_NAMES, *hours.RANGE_WORDS, *_LIST_WORDS, "small", "every", "period")


def read_schedule(raw: str, lexicon: Lexicon | None = None, is_trigger: bool = False) -> Schedule:
    """Read a schedule. With `is_trigger`, words that say nothing about time name an event.

    Raises Unclear with the likeliest reading if words are left over, and ValueError if it has none.
    """
    raw = raw[:_LONGEST]
    lexicon = lexicon or lexicon_for(raw)
    text = plain(raw)
    schedule = Schedule(" ".join(raw.replace("`", "").split()))
    _name_window(schedule, text, lexicon)
    zone = zone_in(text)
    expression = find_cron(raw)
    if expression:
        _read_cron(schedule, expression, text, zone)
    else:
        _Prose(text, lexicon, zone).read_into(schedule, is_trigger)
    ambiguous = re.search(AMBIGUOUS, text)
    if ambiguous and not zone and schedule.cadence:
        raise Unclear(
            f"{ambiguous[0]} names several zones; write one such as Asia/Shanghai", schedule
        )
    return schedule


@lru_cache(maxsize=1024)
def is_timed(raw: str, lexicon: Lexicon) -> bool:
    """Tell whether a text that nobody called a cadence reads as one."""
    try:
        return read_schedule(raw, lexicon).cadence is not None
    except ValueError:
        return False


def _name_window(schedule: Schedule, text: str, lexicon: Lexicon) -> None:
    words = lexicon.words(text)
    span = words.first("usual hours", "other hours")
    if span and not words[: span.first].ends_with("negator", "aside"):
        name = words[span.first : span.stop]
        schedule.window_name = str(name)
        schedule.keeps_usual_hours = name.is_a("usual hours")


def _read_cron(schedule: Schedule, expression: str, text: str, zone: str | None) -> None:
    if re.search(r"(?i)\butc\b(?! ?[+-]\d)", text):
        zone = "UTC"  # any other zone beside it belongs to the same time in local words
    try:
        schedule.cadence = read_cron(expression).but(zone=zone)
    except Unclear as doubt:
        assert isinstance(doubt.reading, Cadence)
        schedule.cadence = doubt.reading.but(zone=zone)
        raise Unclear(str(doubt), schedule) from None


class _Prose:
    """A schedule in prose, which is its first clause.

    Its remarks only fill in what it leaves open.
    """

    def __init__(self, text: str, lexicon: Lexicon, zone: str | None) -> None:
        self._zone = zone
        text = re.sub(r"(?i)(?:utc|gmt) ?[+−-]\d\d?(?::?\d\d)?", "utc", text)
        clause = re.split(r";|(?<!\b[A-Za-z]{3})\. |。|\. (?=[A-Z])", text)[0]
        self._is_event = lexicon.words(without_remarks(clause)).has("event")
        self._is_blank = not lexicon.words(text)
        self._whole = translate(text, lexicon)
        words = translate(clause, lexicon).split()
        ranges = [each for each in hours.hour_ranges(words) if each.is_plain]
        self._has_unread_hours = any(each.is_excluded for each in ranges[1:])  # it has one window
        self._clause = _before_restatement(words)
        if len(self._clause) < len(words):  # then a later zone belongs to the time that was dropped
            self._zone = zone_in(_before_last_time(text))
        main = _outside_brackets(self._clause)
        if "aside" in main[1:]:
            main = main[: main.index("aside", 1) + 1]
        self._main = main

    def read_into(self, schedule: Schedule, is_trigger: bool) -> None:
        ranges = [each for each in hours.hour_ranges(self._clause) if each.is_plain]
        if ranges:
            schedule.window = ranges[0].window([], self._zone)
        period, rest = take_period(" ".join(_without_ranges(self._main)), self._is_event)
        days = self._days(period)
        times, left_over = _take_times(rest.split(), period is not None or bool(days))
        if period is None and not days and self._is_event and (not times or "limit" in rest):
            return
        if period is None and not self._is_event:
            period, _ = take_period(" ".join(_without_ranges(self._whole.split())))
        if not times:
            _, rest_of_clause = take_period(" ".join(_without_ranges(self._clause)))
            times, _ = _take_times(rest_of_clause.split(), bare_hours=False)
        if period is None and not days and not times:
            speaks_of_time = any(word in ("every", *hours.UNITS) for word in self._main)
            if self._is_blank or (is_trigger and not speaks_of_time):
                return
            raise ValueError(ADVICE)
        schedule.cadence = self._cadence(period or DAY, days, times)
        _require_nothing_left(left_over, schedule)
        has_unused_times = period is not None and period <= HOUR and len(times) > 1
        if has_unused_times or self._has_unread_hours:
            advice = "write the hours in which it may run, as in `15m 08:00-20:00`"
            raise Unclear(advice, schedule)

    def _days(self, period: float | None) -> list[int]:
        """Find the days of the week on which it runs.

        In "daily (deep scan on Fridays)" the remark is about something else.
        """
        days = hours.weekdays(self._main)
        is_weekly = period is not None and period >= 7 * DAY
        for remark in " ".join(self._clause).split("(")[1:]:
            for part in remark.partition(")")[0].split(" , "):
                undated = part.partition("aside dated")[0]
                words = [word for word in undated.split() if not word[0].isdigit()]
                strange = [word for word in words if word not in _DAY_WORDS]
                if "except" in words or "aside" in words[:1]:
                    barred = set(hours.weekdays([w for w in words if w != "except"]))
                    if barred:
                        days = sorted(set(days or range(7)) - barred)
                elif (is_weekly or len(strange) <= 1) and (not days or " , " in remark):
                    days = sorted({*days, *hours.weekdays(words)})
        return days

    def _cadence(self, period: float, days: list[int], times: list[int]) -> Cadence:
        if not 1 <= period <= MAX_DURATION:
            raise ValueError("its period must lie between a second and ten years")
        cadence = Cadence(int(period), weekdays=days, zone=self._zone)
        clause = " ".join(self._clause)
        past_the_hour = re.search(r"(?<![\d:] ): ([0-5]\d)(?!\S)(?! [smhdw]\b)", clause)
        offset = 0
        if past_the_hour:
            offset = int(past_the_hour[1]) * MINUTE
        if period % DAY:
            return _within_a_day(cadence, times, offset)
        cadence = cadence.but(times=times or [offset], timed=bool(times))
        clause = re.sub(rf"\bs (?={'|'.join(DAY_NAMES)})", "2 nth ", clause)
        if period in (MONTH, QUARTER) and re.search(r"\b(?:mo|monthly|quarterly)\b", clause):
            return _by_month(cadence, clause)
        if (
            days
            and period == DAY
            and re.search(r"\b(?:nth|last|other) (?:mon|tue|wed|thu|fri|sat|sun)", clause)
        ):
            raise ValueError(
                "write it like `2nd Tuesday of the month` or `every 2 weeks on Tuesday`"
            )
        if period % (7 * DAY) == 0:
            cadence.weekdays = days or [0]
        if period != 7 * DAY:  # which its weekdays say already
            cadence.day_step = cadence.every // DAY
        return cadence.but(every=shortest_gap(cadence))


def _within_a_day(cadence: Cadence, times: list[int], offset: int) -> Cadence:
    phase = [*times, offset][0] % cadence.every
    if cadence.every <= HOUR or DAY % cadence.every:
        return cadence.but(phase=phase)
    if len(times) > 1:
        return cadence.but(times=times)
    return cadence.but(times=list(range(phase, DAY, cadence.every)))


def _by_month(cadence: Cadence, clause: str) -> Cadence:
    ordinals = [int(number) for number in re.findall(r"\b([0-9]{1,2}) nth", clause)]
    most = 28
    if cadence.weekdays:
        most = 4
    if re.search(r"\blast\b", clause) or not all(1 <= number <= most for number in ordinals):
        raise ValueError("write it like `monthly on the 28th` or `2nd Tuesday of the month`")
    if cadence.every == QUARTER:
        cadence.months = [1, 4, 7, 10]
    for number in ordinals or [1]:
        if cadence.weekdays:
            cadence.days += range(7 * number - 6, 7 * number + 1)
        else:
            cadence.days.append(number)
    if len(ordinals) > 1:
        cadence.every = shortest_gap(cadence)
    return cadence


def _outside_brackets(words: list[str]) -> list[str]:
    kept = []
    depth = 0
    for word in words:
        if word == "(":
            depth += 1
        elif word == ")":
            depth = max(0, depth - 1)
        elif not depth:
            kept.append(word)
    return kept


def _without_ranges(words: list[str]) -> list[str]:
    for each in reversed(hours.hour_ranges(words)):
        if each.is_plain:
            words = words[: each.start.first] + words[each.end.stop :]
    return words


def _before_restatement(words: list[str]) -> list[str]:
    """Cut some words off where they restate a time.

    In "23:30 UTC ≈ 01:30 Oslo" the second time is the first again, and so is its day.
    """
    times = [clock for clock in hours.clocks(words) if clock.is_plain]
    for earlier, later in pairwise(times):
        between = words[earlier.stop : later.first]
        if len(between) == 1 and between[0] in hours.RANGE_WORDS:
            continue
        zone_words = [word for word in between if word not in _DAY_WORDS]
        after_later = words[later.stop : later.stop + len(zone_words)]
        if zone_words != after_later:
            tail = [word for word in between if word not in DAY_NAMES]
            return words[: earlier.stop] + tail
    return words


def _before_last_time(text: str) -> str:
    """Cut `08:30 local (UTC 06:30)` as far as the mark that sets its second time off."""
    times = list(re.finditer(r"\d:\d\d|\d ?[ap]m", text))
    head = text
    if times:
        head = text[: times[-1].start()]
    mark = max(head.rfind(each) for each in ("(", "≈", "=", " / "))
    if mark > 0:
        return head[:mark]
    return head


def _take_times(words: list[str], bare_hours: bool) -> tuple[list[int], list[str]]:
    """Take out the times of day, and the other words. With `bare_hours`, `9/13/17` are three."""
    candidates = [clock for clock in hours.clocks(words) if not clock.is_duration]
    taken = [clock for clock in candidates if clock.is_plain or clock.follows_at]
    for earlier, later in pairwise(candidates):
        between = words[earlier.stop : later.first]
        is_listed = bool(between) and all(word in _LIST_WORDS for word in between)
        if is_listed and (bare_hours or earlier in taken) and earlier.hour < later.hour <= 24:
            taken += [earlier, later]
    used: set[int] = set()
    for clock in taken:
        used.update(range(clock.first, clock.stop))
    rest = [word for index, word in enumerate(words) if index not in used]
    return sorted({clock.seconds % DAY for clock in taken}), rest


def _require_nothing_left(words: list[str], schedule: Schedule) -> None:
    """Raise Unclear if words that matter are left over.

    A number or a negator that nothing accounts for may change the meaning.
    """
    for index, word in enumerate(words):
        before, after = words[index - 1 : index], words[index + 1 : index + 2]
        is_number = word[0].isdigit() and after != ["nth"] and before not in ([":"], ["w"])
        if is_number and before != ["most"] and after != ["x"]:
            raise Unclear(f"the {word} in it is not understood; {ADVICE}", schedule)
        if word == "except" and after == ["period"]:
            raise Unclear(f"it says when it does not run; {ADVICE}", schedule)
