"""The files in `languages/`, and which of them a text needs.

They are plain lines, because importing a parser of TOML or YAML would take longer than all the
rest of reading a state file.
"""

from __future__ import annotations

import os
import re
from functools import cache

from loopstate.read.lexicon.tokens import fold, is_wide

ENGLISH = "en"
FOLDER = os.path.join(os.path.dirname(__file__), "languages")
_SHORTEST_CUE = 5  # shorter words, such as German's "tag", are too often English as well


@cache
def codes() -> list[str]:
    names = sorted(os.listdir(FOLDER))
    return [name.removesuffix(".txt") for name in names if name.endswith(".txt")]


@cache
def groups(code: str) -> dict[str, str]:
    """Return each group's phrases, as they are written."""
    with open(_path(code), encoding="utf-8") as file:
        lines = file.read().replace("\n  ", " ").splitlines()
    found = {}
    for line in lines:
        if line and not line.startswith("#"):
            name, _, phrases = line.partition(": ")
            found[name] = phrases
    return found


def phrases(written: str) -> list[str]:
    """List the phrases of one group, with `edit(s/ed)` spelled out."""
    found = []
    for entry in written.split(", "):
        if entry[-1] != ")":
            found.append(entry)
            continue
        stem, _, endings = entry[:-1].partition("(")
        found += [stem + ending for ending in ("", *endings.split("/"))]
    return found


def used_in(text: str) -> tuple[str, ...]:
    """List English, and each language that has a phrase of its own in the text."""
    folded = fold(text)
    words = set(re.findall(r"[^\W\d_]+", folded))
    has_wide = not folded.isascii() and any(is_wide(max(word)) for word in words)
    used = [ENGLISH]
    for code in codes():
        if code == ENGLISH:
            continue
        if _is_spaced(code):
            is_used = _has_own_words(code, words, folded)
        else:
            is_used = has_wide and _has_own_characters(code, folded.replace(" ", ""))
        if is_used:
            used.append(code)
    return tuple(used)


@cache
def _is_spaced(code: str) -> bool:
    """Tell whether a language puts spaces between words.

    Its first phrase tells, so the rest of the file need not be read.
    """
    with open(_path(code), "rb") as file:
        first_group = next(line for line in file if line.strip() and not line.startswith(b"#"))
    return not is_wide(first_group.decode().partition(": ")[2][0])


def _path(code: str) -> str:
    return os.path.join(FOLDER, f"{code}.txt")


def _has_own_words(code: str, words: set[str], text: str) -> bool:
    for word in words.intersection(_phrases(code)):
        is_distinct = len(word) >= _SHORTEST_CUE or not word.isascii()
        if is_distinct and word not in _english_words():
            return True
    # Short words are a cue together, as in "en pause".
    for phrase in _phrases_of_several_words(code):
        if phrase in text and words.issuperset(phrase.replace("'", " ").split()):
            return True
    return False


def _has_own_characters(code: str, text: str) -> bool:
    return any(not phrase.isascii() and phrase in text for phrase in _phrases(code))


@cache
def _phrases(code: str) -> list[str]:
    return phrases(", ".join(groups(code).values()).casefold())


@cache
def _phrases_of_several_words(code: str) -> list[str]:
    return [phrase for phrase in _phrases(code) if " " in phrase]


@cache
def _english_words() -> set[str]:
    return set(" ".join(_phrases(ENGLISH)).split())
