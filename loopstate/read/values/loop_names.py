"""A loop's name, out of the heading, cell or item that gives it."""

from __future__ import annotations

import re

from loopstate.read.syntax.inline import plain

_SERIAL_WORDS = ("loop", "pattern", "循环", "模式")
_SERIALS = (
    rf"(?:{'|'.join(_SERIAL_WORDS)})[ #-]?(?:\d{{1,3}}|[a-z一二三四五六七八九十])?"
    r"(?: ?[:·•.]| [—–-])",
    r"[a-z]{1,3}-\d{1,3}(?: ?[:·•.]| [—–-])",
    r"(?:l|loop)-\d{1,3} ",
    r"(?<=#)\d{1,2} ",
    r"\d{1,2}(?:\.\d{1,2})+\.? ",
    r"\d{1,2}[.)、]",
)
_SERIAL = rf"(?i)^\W*(?:{'|'.join(_SERIALS)}) ?(?=\W*\w)"


def clean_name(text: str) -> str:
    """Return a loop's name without its number, its emoji or the remark after it."""
    return _trimmed(re.split(r" [—–·-]{1,2} |[—–(]", _unnumbered(text), maxsplit=1)[0])


def long_name(text: str) -> str:
    """Return a loop's name with its remark, for when that is all that tells two loops apart."""
    return _trimmed(_unnumbered(text).replace("(", "").replace(")", ""))


def _unnumbered(text: str) -> str:
    text = plain(text[:400].replace("~~", ""))
    has_digit = any(character.isdigit() for character in text)
    has_word = any(word in text.lower() for word in _SERIAL_WORDS)
    if text.replace(" ", "").isalpha() or not (has_digit or has_word):
        return text  # as most names are, which spares compiling the pattern
    return re.sub(_SERIAL, "", text)


def _trimmed(name: str) -> str:
    return re.sub(r"^\W+|(?<=\w)\W++$", "", name[:200])[:100]
