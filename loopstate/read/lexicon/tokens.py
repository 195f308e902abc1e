"""Text as lower-case words that know where they stand."""

from __future__ import annotations

import re
import unicodedata

_FIRST_WIDE = "\u2e80"  # Chinese, Japanese and Korean lie above it


class Token:
    __slots__ = ("end", "start", "word")

    def __init__(self, word: str, start: int, end: int) -> None:
        self.word = word
        self.start = start
        self.end = end


def tokenise(text: str) -> list[Token]:
    """`loopPaused` is two words. In scripts without spaces, each character is one."""
    tokens = []
    for match in re.finditer(r"[^\W_]+", text):
        run = match[0]
        if run.isascii() and (run[1:].islower() or run.isupper() or len(run) == 1):
            tokens.append(Token(run.lower(), *match.span()))
            continue
        start = 0
        for end in range(1, len(run) + 1):
            if end == len(run) or _is_boundary(run[end - 1], run[end]):
                tokens.append(
                    Token(fold(run[start:end]), match.start() + start, match.start() + end)
                )
                start = end
    return tokens


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).casefold()


def is_wide(character: str) -> bool:
    """Full-width Latin letters and digits are ordinary ones."""
    return character >= _FIRST_WIDE and not "\uff01" <= character <= "\uff5e"


def _is_boundary(left: str, right: str) -> bool:
    return is_wide(left) or is_wide(right) or (left.islower() and right.isupper())
