"""Words about time, in any language, translated into the few that the parsers know.

`Every twenty-four hours` becomes `every 24 h`, and `每周一 9点` becomes `every mon 9:00`. Numbers,
words and marks stand between single spaces, and a word that the lexicon lacks stays as it is.
"""

from __future__ import annotations

import re

from loopstate.read.lexicon.tokens import fold, tokenise
from loopstate.read.lexicon.words import Group, Lexicon

_PIECE = r"(?<!\d)[a-z]+\d\w*(?![:.]\d)|#\d+|\d+(?:[.:]\d+)*|[^\W\d_]+(?:[-'’_][^\W\d_]+)*|\S"
_TENS = {str(tens) for tens in range(10, 100, 10)}
_ONES = {str(ones) for ones in range(1, 10)}
DAY_NAMES = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
OTHER_WORD = "word"  # stands for one that only looks like a word about time


def translate(text: str, lexicon: Lexicon) -> str:
    family = lexicon.family("time")
    pieces = _pieces(fold(text), family)
    result: list[str] = []
    index = 0
    follows_tens = False
    while index < len(pieces):
        length = family.length_at(pieces, index)
        meaning = family.meanings.get(pieces[index : index + length], pieces[index])
        idiom_length = lexicon.group("idiom").length_at(pieces, index)
        if idiom_length > length:
            meaning, length = OTHER_WORD, idiom_length
        if follows_tens and length and meaning in _ONES:
            result[-1] = str(int(result[-1]) + int(meaning))
        else:
            result.append(meaning)
        follows_tens = bool(length) and meaning in _TENS
        index += length or 1
    return _with_clock_times(" ".join(result))


def _pieces(text: str, family: Group) -> tuple[str, ...]:
    pieces = []
    for piece in re.findall(_PIECE, text):
        if not piece[0].isalpha():
            pieces.append(piece)
            continue
        words = tuple(token.word for token in tokenise(piece))
        if "-" not in piece and "_" not in piece:
            pieces += words
        elif all(word in DAY_NAMES or family.meanings.get((word,)) in DAY_NAMES for word in words):
            pieces += " - ".join(words).split()
        elif (
            words in family.meanings
            or all(word in family.longest for word in words)
            or not piece.isascii()
        ):
            pieces += words
        else:
            pieces.append(OTHER_WORD)  # a name, such as daily-triage
    return tuple(pieces)


def _with_clock_times(text: str) -> str:
    if " h" in text and re.search(r"at \d+ h|h \d\d", text):  # 8h30, as the French write it
        text = re.sub(r"(?<![\d:.])(\d\d?) h (\d\d)(?![\d:.]| [smhdwx]\b)", _as_clock, text)
        text = re.sub(r"(?<=\bat )(\d\d?) h\b()", _as_clock, text)
    if "oclock" in text:
        text = re.sub(r"(?<![\d:.])(\d\d?) oclock (\d\d?) m\b", _as_clock, text)
        text = re.sub(r"(?<![\d:.])(\d\d?) oclock()", _as_clock, text)
    if "morning " in text or "evening " in text:
        text = re.sub(r"morning (\d\d?:\d\d)", r"\1 am", text)
        text = re.sub(r"evening (\d\d?:\d\d)", r"\1 pm", text)
    return text


def _as_clock(match: re.Match[str]) -> str:
    return f"{match[1]}:{match[2].zfill(2)}"
