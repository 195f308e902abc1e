"""Text as lower-case words that know where they stand."""

from __future__ import annotations

import re
import unicodedata

_FIRST_WIDE = "\u2e80"  # Chinese, Japanese and Korean lie above it
_FIRST_FULL_WIDTH = "\uff01"
_LAST_FULL_WIDTH = "\uff5e"
_RUN = re.compile(r"[^\W_]+")


class Token:
    __slots__ = ("end", "start", "word")

    def __init__(self, word: str, start: int, end: int) -> None:
        self.word = word
        self.start = start
        self.end = end


def tokenise(text: str) -> list[Token]:
    """Split a text into words.

    `loopPaused` is two words. In scripts without spaces, each character is one.
    """
    tokens = []
    for match in _RUN.finditer(text):
        run = match[0]
        start, end = match.span()
        if run.isascii() and (run[1:].islower() or run.isupper() or len(run) == 1):
            tokens.append(Token(run.lower(), start, end))
            continue
        for part in _parts(run):
            end = start + len(part)
            tokens.append(Token(fold(part), start, end))
            start = end
    return tokens


def words_in(text: str) -> list[str]:
    """List a text's words, for when it does not matter where they stand."""
    if text.isalpha() and _is_all_wide(text) and fold(text) == text:
        return list(text)
    return [token.word for token in tokenise(text)]


def _parts(run: str) -> list[str]:
    if run.isdigit() and run.isascii():
        return [run]
    if _is_all_wide(run):
        return list(run)
    parts = []
    start = 0
    for end in range(1, len(run)):
        if _is_boundary(run[end - 1], run[end]):
            parts.append(run[start:end])
            start = end
    return [*parts, run[start:]]


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).casefold()


def is_wide(character: str) -> bool:
    """Tell whether a character is of a script without spaces.

    Full-width Latin letters and digits are ordinary ones.
    """
    return character >= _FIRST_WIDE and not _FIRST_FULL_WIDTH <= character <= _LAST_FULL_WIDTH


def _is_all_wide(text: str) -> bool:
    """Tell quickly whether all of a text is wide. It may say no of rare characters that are."""
    return min(text) >= _FIRST_WIDE and max(text) < _FIRST_FULL_WIDTH


def _is_boundary(left: str, right: str) -> bool:
    return is_wide(left) or is_wide(right) or (left.islower() and right.isupper())
