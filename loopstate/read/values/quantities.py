"""Counts (`1.1M`, `100,000`) and durations (`90m`, `1h30m`, `2 hours`).

Flags and log entries hold these too, so the usual spellings are read without the lexicon.
"""

from __future__ import annotations

import re

from loopstate.model.clock import DAY, HOUR, MINUTE
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.read.lexicon.words import Words

MAX_COUNT = 10**15
MAX_DURATION = 3660 * DAY
NUMBER = (
    r"(?P<digits>\d{1,3}(?:(?P<separator>[,_ .'’\xa0\u202f])\d{3}(?!\d))"
    r"(?:(?P=separator)\d{3}(?!\d)){0,4}|\d{1,15}(?!\d))"
    r"(?P<fraction>[.,]\d{1,9})?(?P<power>e\+?\d\d?)?(?![.,_]?\d)"
)
_SCALE_SYMBOLS = {"k": 10**3, "m": 10**6, "b": 10**9}
_UNIT_SYMBOLS = {"s": 1, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}


def count(text: str) -> int | None:
    """Read the number that a text starts with. A remark may follow it."""
    if text.isascii() and text.isdigit():
        if len(text) <= 15:
            return int(text)
        return None
    match = re.match(rf"[\s~≈≤<=]*+{NUMBER}", text.lower())
    if match is None:
        return None
    rest = text[match.end() :].lower()
    if not rest.strip():
        return scaled(match, 1)
    if rest.split()[0] in _SCALE_SYMBOLS:
        return scaled(match, _SCALE_SYMBOLS[rest.split()[0]])
    from loopstate.read.lexicon.words import lexicon_for

    scale, _ = scale_of(lexicon_for(rest).words(rest))
    if not scale:
        return None
    return scaled(match, scale)


def whole_count(text: str) -> int | None:
    """Read a count as a flag gives it. A cell may end in a remark, but a flag may not."""
    if len(text.split()) > 1 and text[-1].isalpha():
        return None
    return count(text)


def scaled(number: re.Match[str], scale: int) -> int | None:
    """Multiply a match of NUMBER by a scale, if that comes to a whole number."""
    digits = number["digits"]
    if number["separator"] == "." and scale > 1 and digits.count(".") == 1:
        text = digits  # 1.250M is a fraction, though 1.250 tokens cannot be
    else:
        text = re.sub(r"\D", "", digits) + (number["fraction"] or "").replace(",", ".")
    value = float(text + (number["power"] or "")) * scale
    if value >= MAX_COUNT or abs(value - round(value)) >= 0.01:
        return None
    return round(value)


def duration(text: str) -> float | None:
    """Read a duration in seconds, if the whole text is one."""
    text = text.strip().lower()
    if text in ("0", "off", "none"):
        return 0
    if text[:-1].isdecimal() and len(text) < 8 and text[-1] in _UNIT_SYMBOLS:
        total: float | None = int(text[:-1]) * _UNIT_SYMBOLS[text[-1]]
    else:
        total = _sum_of_parts(text)
    if total is None or total > MAX_DURATION:
        return None
    return total


def _sum_of_parts(text: str) -> float | None:
    part = r"(\d{1,9}(?:\.\d{1,9})?) *([^\W\d]+) *"
    if not re.fullmatch(f"(?:{part})+", text):
        return None
    total = 0.0
    for number, unit in re.findall(part, text):
        if unit not in _UNIT_SYMBOLS:
            from loopstate.read.lexicon.words import lexicon_for
            from loopstate.read.values.time_words import translate

            unit = translate(unit, lexicon_for(text))
        if unit not in _UNIT_SYMBOLS:
            return None
        total += float(number) * _UNIT_SYMBOLS[unit]
    return total


def scale_of(rest: Words) -> tuple[int | None, int]:
    """Return the scale that the text after a number starts with, and its length in characters.

    It is None if some unknown letters are glued to the number.
    """
    if not rest or rest.gap_before(0).strip():
        return 1, 0
    scales = rest.lexicon.family("scale")
    length = scales.length_at(rest.all, 0)
    if length:
        return int(scales.meanings[rest.all[:length]]), rest.tokens[length - 1].end
    is_glued = rest.tokens[0].start == 0 and rest.all[0].isascii()
    if is_glued and rest.all[0] != "x" and not rest.starts_with("tokens", "runs", "money"):
        return None, 0
    return 1, 0
