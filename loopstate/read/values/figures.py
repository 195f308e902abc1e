"""The figures in a cap's value, each with the words that say what it counts."""

from __future__ import annotations

import re

from loopstate.read.lexicon.words import Lexicon, Words
from loopstate.read.syntax.inline import not_struck_out, plain
from loopstate.read.values.quantities import NUMBER, duration, scale_of, scaled

_CURRENCIES = ("$", "€", "£", "¥")
_LONGEST = 600


class Figure:
    def __init__(self, value: int | None, before: str, after: Words, is_scaled: bool) -> None:
        self.value = value  # None if it is garbled, as `1OOk` is
        self.before = before  # the text since the figure before it
        self.after = after  # the words up to the next figure, where a slash reads "per"
        self.is_scaled = is_scaled
        self.amount: float | None = None  # the same figure, which as money may have a fraction
        self.written = ""  # with its scale, and in lower case
        self.seconds: float | None = None  # if it is a duration, as `30m` and `2 hours` are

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
    def is_in_a_date(self) -> bool:
        is_a_year = re.fullmatch(r"20\d\d", self.written) and self.after.text in ("-", " per ")
        return bool(is_a_year or re.match(r"0\d", self.written))

    @property
    def starts_a_range(self) -> bool:
        return self.after.text.strip(" $") in ("-", "–", "~", "to")

    @property
    def is_rough(self) -> bool:
        return self.before.rstrip(" " + "".join(_CURRENCIES)).endswith(("~", "≈"))


def figures_in(raw: str, lexicon: Lexicon) -> list[Figure]:
    """List the figures in a text.

    Levels, such as L2, and other words with a digit in them are no figures.
    """
    current = not_struck_out(raw[:_LONGEST])  # of `~~200k~~ 100k`
    text = plain(current).lower()
    has_millions = re.search(r"\d ?M\b", current)  # which are no minutes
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
        figure.written = match[0] + rest[:length]
        figure.amount = value
        span = re.match(r"[ -]?([^\W\d]+)", rest)
        if span and lexicon.words(span[1]).is_a("span") and not (has_millions and span[1] == "m"):
            figure.seconds = duration(match[0] + span[1])
        if scale and _is_decimal(match[0]):
            figure.amount = float(match[0]) * scale
        found.append(figure)
    return found


def _is_decimal(number: str) -> bool:
    return number.isascii() and number.replace(".", "", 1).isdigit()


def in_digits(text: str, lexicon: Lexicon) -> str:
    """Write `four runs` as `4 runs`, `two million` as `2 million`, and `twice` as `2 times`."""
    text = re.sub(r"(?i)\b(half )?a (?=million)", lambda half: "0.5 " if half[1] else "1 ", text)
    words = lexicon.words(text)
    meanings = lexicon.family("time").meanings
    for index, token in reversed(list(enumerate(words.tokens))):
        meaning = meanings.get((token.word,), "").replace(" x", " times")
        if not (meaning.removesuffix(" times").isdigit() and token.word.isascii()):
            continue
        is_counted = words.length_at(index + 1, "runs", "times", "files", "span", "money")
        is_scaled = words.all[index + 1 : index + 2] in lexicon.family("scale").meanings
        is_last_of_a_number = index > 0 and meanings.get(words.all[index - 1 : index], "").isdigit()
        if (is_counted or is_scaled or meaning.endswith("times")) and not is_last_of_a_number:
            text = text[: token.start] + meaning + text[token.end :]
    if "an hour" in text and not re.search(r"\d|[Oo]nce|quarter", text):  # or it is a period
        return text.replace("half an hour", "30 minutes").replace("an hour", "1 hour")
    return text


def with_per(text: str) -> str:
    """Write `tokens/day` as `tokens per day`."""
    return text.replace("/", " per ")
