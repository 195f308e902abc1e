"""Counts (`1.1M`, `100,000`) and durations (`90m`, `1h30m`, `2 hours`).

Flags and log entries hold these too, so the usual spellings are read without the lexicon.
"""

from __future__ import annotations

import re

from loopstate.model.clock import DAY, HOUR, MINUTE
from loopstate.read.lexicon.words import Lexicon, Words
from loopstate.read.syntax.inline import not_struck_out, plain

MAX_COUNT = 10**15
MAX_DURATION = 3660 * DAY
NUMBER = (
    r"(?P<digits>\d{1,3}(?:(?P<separator>[,_ .'’\xa0\u202f])\d{3}(?!\d))"
    r"(?:(?P=separator)\d{3}(?!\d)){0,4}|\d{1,15}(?!\d))"
    r"(?P<fraction>[.,]\d{1,9})?(?P<power>e\+?\d\d?)?(?![.,_]?\d)"
)
_SCALE_SYMBOLS = {"k": 10**3, "m": 10**6, "b": 10**9}
_UNIT_SYMBOLS = {"s": 1, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}

_CURRENCIES = ("$", "€", "£", "¥")
_LONGEST = 600


def count(text: str) -> int | None:
    """The number that a text starts with. A remark may follow it."""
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
    """As a flag gives it. A cell may end in a remark, but a flag may not."""
    if len(text.split()) > 1 and text[-1].isalpha():
        return None
    return count(text)


def scaled(number: re.Match[str], scale: int) -> int | None:
    """A match of NUMBER times a scale, if that comes to a whole number."""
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
    """Seconds, if the whole text is a duration."""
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


class Figure:
    def __init__(self, value: int | None, before: str, after: Words, is_scaled: bool) -> None:
        self.value = value  # None if it is garbled, as `1OOk` is
        self.before = before  # the text since the figure before it
        self.after = after  # the words up to the next figure, where a slash reads "per"
        self.is_scaled = is_scaled
        self.amount: float | None = None  # the same figure, which as money may have a fraction

    @property
    def unit(self) -> Words:
        """The words straight after it, as in `5M tokens/day`."""
        if not self.after.gap_before(0).strip():
            return self.after.split(",;(。.+")[0]
        return self.after[:0]

    @property
    def is_money(self) -> bool:
        sign_after = self.after.text.lstrip()[:1]
        is_signed = self.before.rstrip()[-1:] in _CURRENCIES or sign_after in _CURRENCIES
        return is_signed or self.unit.starts_with("money")

    @property
    def is_dollars(self) -> bool:
        around = self.before.rstrip()[-1:] + self.after.text.lstrip()[:1]
        return "$" in around or self.unit.starts_with("dollars")

    @property
    def is_share(self) -> bool:
        return self.after.text.lstrip().startswith("%")

    @property
    def is_rough(self) -> bool:
        return self.before.rstrip(" " + "".join(_CURRENCIES)).endswith(("~", "≈"))


def figures_in(raw: str, lexicon: Lexicon) -> list[Figure]:
    """Levels, such as L2, and other words with a digit in them are no figures."""
    current = not_struck_out(raw[:_LONGEST])  # of `~~200k~~ 100k`
    text = plain(current).lower()
    matches = list(re.finditer(rf"(?<![a-z\d#_])(?<!\d[.,:]){NUMBER}", text))
    found = []
    for index, match in enumerate(matches):
        start = 0
        if index:
            start = matches[index - 1].end()
        stop = len(text)
        if index + 1 < len(matches):
            stop = matches[index + 1].start()
        rest = text[match.end() : stop]
        scale, length = scale_of(lexicon.words(rest))
        value = None
        if scale:
            value = scaled(match, scale)
        after = lexicon.words(with_per(rest[length:]))
        figure = Figure(value, text[start : match.start()], after, scale != 1)
        figure.amount = value
        if scale and _is_decimal(match[0]):
            figure.amount = float(match[0]) * scale
        found.append(figure)
    return found


def _is_decimal(number: str) -> bool:
    return number.isascii() and number.replace(".", "", 1).isdigit()


def in_digits(text: str, lexicon: Lexicon) -> str:
    """`four runs` as `4 runs`, and `twice` as `2 times`. Any other text stays as it is."""
    words = lexicon.words(text)
    if any(character.isdigit() for character in text) or not words.has("cap"):
        return text
    meanings = lexicon.family("time").meanings
    for index, token in enumerate(words.tokens):
        meaning = meanings.get((token.word,), "").replace(" x", " times")
        is_counted = words.length_at(index + 1, "runs", "times") > 0 or meaning.endswith("times")
        is_last_of_a_number = index > 0 and meanings.get(words.all[index - 1 : index], "").isdigit()
        if meaning[:1].isdigit() and is_counted and not is_last_of_a_number:
            return text[: token.start] + meaning + text[token.end :]
    return text


def with_per(text: str) -> str:
    """`tokens/day` as `tokens per day`."""
    return text.replace("/", " per ")


def scale_of(rest: Words) -> tuple[int | None, int]:
    """The scale that the text after a number starts with, and how many characters that takes.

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
