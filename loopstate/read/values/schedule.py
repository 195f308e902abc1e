"""A cadence in prose, with the conditions that people attach to it."""

from __future__ import annotations

import re
from functools import lru_cache

from loopstate.model.cadence import Cadence, Window
from loopstate.model.clock import DAY, HOUR, MINUTE
from loopstate.read.lexicon import vocabulary as words
from loopstate.read.values import hours
from loopstate.read.values.cron import find_cron, read_cron, shortest_gap
from loopstate.read.values.quantities import MAX_DURATION, UNITS
from loopstate.read.values.zones import AMBIGUOUS, zone_in

_MONTH = 30 * DAY
_ORDINALS = ("first", "second", "third", "fourth")
_NUMBERS = {
    word: str(number)
    for names in (
        "one two three four five six seven eight nine ten eleven twelve",
        "一 二 三 四 五 六 七 八 九 十",
    )
    for number, word in enumerate(names.split(), 1)
} | {"两": "2", "other": "2", "fifteen": "15", "twenty": "20", "thirty": "30", "半": "0.5"}
_UNIT = "|".join(sorted(UNITS, key=len, reverse=True))
_PERIODS = (
    (r"half.hourly|every half (?:an )?hour", 30 * MINUTE),
    (r"(?:every|each|per) minute|每分钟", MINUTE),
    (r"hourly|(?:every|each|per|once an) hour|每个?小时|毎時", HOUR),
    (r"fortnightly|bi-?weekly", 14 * DAY),
    (
        r"daily|nightly|(?:every|each|per|once a) (?:day|night|morning|evening)"
        r"|每[天日晚]|毎[日朝晩]|täglich|di[aá]ri[oa]|quotidien|ежедневно|매일",
        DAY,
    ),
    (
        r"weekly|(?:every|each|per|once a) week|每周|毎週|wöchentlich|semanal|hebdomadaire"
        r"|еженедельно|매주",
        7 * DAY,
    ),
    (r"monthly|of (?:the |each |every )?month|(?:every|each|per|once a) month|每月|毎月", _MONTH),
)
_UNSCHEDULED = (
    r"manual(?:ly)?|on|upon|per|after|before|when(?:ever)?|as needed|ad.?hoc|continuous(?:ly)?|each"
    r"|event|events|trigger(?:ed)?|\w*dispatch|push|pull.request|webhook|inside|within|during|once"
    r"|every (?:pr|push|commit|merge|release|session|run|task)|(?:pre|post)-\w+|demand|always|while"
    r"|off|planned|disabled|none|n/a|tbd|never|手动|手動|按需|事件|触发|持续|每次|[时后前]"
)
ADVICE = "write it like `15m`, `1d 08:00`, `weekdays 09:00`, five-field cron, or `manual`"


class Schedule:
    """`cadence` is None for a manual or event-driven loop. Raises ValueError if unreadable."""

    def __init__(self, raw: str) -> None:
        raw = raw[:600]
        text = words.plain(raw).casefold()
        self.needs_green_main = mentions_green_main(text)
        named = re.search(rf"\b(?:{words.NAMED_WINDOW})", words.label(raw, remarks=True))
        self.window_name = named[0] if named else None
        self.window: Window | None = None
        self.doubt = "" if not (m := re.search(AMBIGUOUS, raw)) else f"{m[0]} names several zones"
        zone = zone_in(words.plain(raw))
        if expression := find_cron(raw):
            zone = "UTC" if re.search(r"\butc\b(?! ?[+-]\d)", text) else zone
            self.cadence: Cadence | None = read_cron(expression).but(zone=zone)
            return
        text = re.sub(r"(?:utc|gmt) ?[+−-]\d\d?(?::?\d\d)?", " ", text)
        bounds, text = hours.cut_range(text)
        if bounds:
            self.window = Window(*bounds, zone=zone)
        self.cadence = _read_prose(text, zone)


def mentions_green_main(text: str) -> bool:
    main, red = r"(?:main|master|主分支)", r"(?:red|failing|broken|not green|红|失败)"
    skip = (
        rf"(?:skip|paus|defer|wait|not|never|hold)[^,;.]{{0,30}}(?:{main}[^,;.]{{0,20}}{red}"
        rf"|red {main})"
    )
    need = (
        rf"green {main}|(?:if|when|needs?|requires?|until"
        rf"|unless)[^,;.]{{0,12}}{main}[^,;.]{{0,15}}green"
    )
    return re.search(rf"{skip}|{need}|{main}[^,;.]{{0,12}}{red}.{{0,3}}跳过", text) is not None


@lru_cache(maxsize=1024)
def _read_prose(text: str, zone: str | None) -> Cadence | None:
    clause = re.split(r";|\. |。", text)[0]
    main = re.split(r"\b(?:skip|for|first)\b", words.without_remarks(clause))[0]
    unscheduled = words.has(_UNSCHEDULED, main) or not re.search(r"\w", text)
    period = _period(main) or (None if unscheduled else _period(text))
    # In "08:30 Berlin (06:30 UTC)" the remark repeats the time. It is not a second one.
    times = hours.times_of_day(main) or hours.times_of_day(re.split("[≈=/]", clause)[0])
    days = hours.weekdays(clause)
    if (period is None and not (days or times)) or (period is None and unscheduled and not days):
        if unscheduled:
            return None
        raise ValueError(ADVICE)
    period = period or DAY
    if not 1 <= period <= MAX_DURATION:
        raise ValueError("its period must lie between a second and ten years")
    cadence = Cadence(int(period), weekdays=days, zone=zone)
    past = re.search(r"(?<!\d):([0-5]\d)\b", clause)
    offset = int(past[1]) * MINUTE if past else 0
    if period % DAY:
        phase = (times[0] if times else offset) % cadence.every
        if period <= HOUR or DAY % period:
            return cadence.but(phase=phase)
        return cadence.but(times=times if times[1:] else list(range(phase, DAY, cadence.every)))
    cadence = cadence.but(times=times or [offset], timed=bool(times))
    ordinal = re.search(
        r"\b(?:([1-4])(?:st|nd|rd|th)|(first|second|third|fourth)|last|other)\b", clause
    )
    if (
        period == _MONTH
        and words.has("months?|monthly|每月|毎月", clause)
        and not (ordinal and ordinal[0] in ("last", "other"))
    ):
        nth = (
            0 if not ordinal else int(ordinal[1]) - 1 if ordinal[1] else _ORDINALS.index(ordinal[2])
        )
        date = re.search(r"\b([1-9]|1\d|2[0-8])(?:st|nd|rd|th)\b", clause)
        return cadence.but(
            days=list(range(7 * nth + 1, 7 * nth + 8)) if days else [int(date[1]) if date else 1]
        )
    if ordinal and ((days and period == DAY) or period == _MONTH):
        raise ValueError("write it like `2nd Tuesday of the month` or `every 2 weeks on Tuesday`")
    if period % (7 * DAY) == 0:
        cadence.weekdays = days or [0]
    cadence.day_step = cadence.every // DAY
    return cadence.but(every=shortest_gap(cadence))


def _period(text: str) -> float | None:
    """The fastest period that a text allows."""
    names = "|".join(_NUMBERS)
    text = re.sub(
        rf"(?<![a-z周期])({names})(?= ?(?:{_UNIT}|times)(?![a-z]))", lambda m: _NUMBERS[m[1]], text
    )
    text = re.sub(r"\btwice\b", "2x", re.sub(r"(\d)-hourly", r"\1h", text))
    rate = (
        r"(?<![\d.])([1-9]\d{0,2}) ?(?:x|×|times|runs?|次)? ?(?:/|per|an?)? ?(hour|day|daily"
        r"|week)(?:ly)?\b"
    )
    found: list[float] = []
    for match in re.finditer(rate, text):
        if re.search(r"x|×|times|run|次|/|per", match[0]):
            found.append(UNITS[match[2].replace("daily", "day")] // int(match[1]))
            text = text.replace(match[0], " ")
    number = r"(\d{1,9}(?:\.\d{1,9})?)"
    text = re.sub(r"(\d{1,4})h ?(\d\d?)m", lambda m: f"{int(m[1]) * 60 + int(m[2])}m", text)
    spans = rf"(?<![\w.:])(?:每隔?)?{number}(?:{hours.TO}{number})?[ -]?({_UNIT})(?![a-z\d])"
    found += [float(low) * UNITS[unit] for low, _, unit in re.findall(spans, text)]
    if 0 in found:
        raise ValueError("its period is zero")
    # A spelled-out interval outranks a word, which may be part of a name such as daily-triage.
    named = (seconds for pattern, seconds in _PERIODS if words.has(rf"(?:{pattern})(?!-\w)", text))
    return min(found) if found else next(named, None)
