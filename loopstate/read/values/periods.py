"""How often a schedule says that a loop runs: `15 m`, `2 x per d`, `daily`.

This takes text that `time_words.translate` has made.
"""

from __future__ import annotations

import re

from loopstate.model.clock import DAY, HOUR, MINUTE
from loopstate.read.values.hours import RANGE_WORDS

MONTH = 30 * DAY
QUARTER = 3 * MONTH
_SECONDS = {"s": 1, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY, "mo": MONTH}
_NAMED = {
    "hourly": HOUR,
    "daily": DAY,
    "weekly": 7 * DAY,
    "fortnightly": 14 * DAY,
    "monthly": MONTH,
    "quarterly": QUARTER,
}
_ALTERNATIVES = ("or", "and", "/", "+", "|", *RANGE_WORDS)
_NUMBER = r"[0-9]{1,9}(?:\.[0-9]{1,9})?"
_UNIT = r"(?:mo|[smhdw])"
_ADVERB = "|".join(_NAMED)
_FORMS = (
    rf"(?:[0-9] [-–] )?(?P<runs>[0-9]{{1,3}}|once) "
    r"(?:[x×] (?:/ |per |every )?|/ |per |every |(?<=once ))"
    rf"(?P<per>{_UNIT}|{_ADVERB})",
    rf"(?:every |1 )?(?P<each>{_UNIT}|{_ADVERB}) (?:most )?(?P<count>[0-9]{{1,3}}) x",
    r"(?:every )?(?P<hours>[0-9]{1,4}) h (?:and )?(?P<minutes>[0-9]{1,2}) m",
    rf"(?:every )?(?P<number>{_NUMBER})(?: (?:[-–—~]|to|or) {_NUMBER})?(?: -)? "
    rf"(?P<unit>{_UNIT}|hourly)",
    rf"(?:every|per(?! s\b)) (?P<other>other )?(?P<one>{_UNIT})",
    rf"(?P<named>{_ADVERB})",
)
_PERIOD = rf"(?<!\S)(?:{'|'.join(_FORMS)})(?!\S)"


class Frequency:
    def __init__(self, match: re.Match[str]) -> None:
        self.start, self.end = match.span()
        self.is_a_word = bool(match["named"] or match["one"])
        self.seconds = _seconds(match)
        before = match.string[: self.start].split()
        after = match.string[self.end :].split()
        nearby = [word for word in before[-2:] if word != "small"][-1:]
        if nearby == [":"]:
            nearby = before[-2:-1]
        is_counted = not self.is_a_word and not match[0].startswith("every")
        self.is_limit = is_counted and (nearby == ["limit"] or after[:1] == ["limit"])
        self.is_ceiling = nearby == ["most"] or (is_counted and after[:1] == ["most"])
        if before[-2:] == ["1", "nth"] and is_counted:
            self.is_limit = True  # "first two weeks"


def _seconds(match: re.Match[str]) -> float:
    lengths = _SECONDS | _NAMED
    if match["per"] or match["each"]:
        runs = int((match["runs"] or match["count"]).replace("once", "1"))
        if runs:
            return lengths[match["per"] or match["each"]] // runs
        return 0
    if match["hours"]:
        return int(match["hours"]) * HOUR + int(match["minutes"]) * MINUTE
    if match["number"]:
        return float(match["number"]) * lengths[match["unit"]]
    if match["other"]:
        return 2 * lengths[match["one"]]
    return lengths[match["one"] or match["named"]]


def take_period(text: str, is_event: bool = False) -> tuple[float | None, str]:
    """Take the fastest period that a text offers.

    It comes with the text, less the words that account for it.
    """
    found = [Frequency(match) for match in re.finditer(_PERIOD, text)]
    offered = [period for period in found if not period.is_limit and not period.is_ceiling]
    if not offered and not is_event:  # "at most daily" is then all that there is to go by
        offered = [period for period in found if not period.is_limit]
    if any(period.seconds == 0 for period in offered):
        raise ValueError("its period is zero")
    chosen = offered[:1]
    unaccounted = []
    for period in offered[1:]:
        between = text[chosen[-1].end : period.start].split()
        is_alternative = any(word in _ALTERNATIVES for word in between)
        agrees = period.seconds == chosen[0].seconds
        if is_alternative or agrees or period.is_a_word or chosen[-1].is_a_word:
            chosen.append(period)
        else:
            unaccounted.append(period)
    for period in reversed(found):
        if period not in unaccounted:
            text = text[: period.start] + "period" + text[period.end :]
    return min((period.seconds for period in chosen), default=None), text
