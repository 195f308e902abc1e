"""One version of a state file, as evidence of what became of a note's line."""

from __future__ import annotations

import re
from bisect import bisect_left
from functools import cached_property

from loopstate.model.inbox import Item
from loopstate.model.text_lines import split_lines
from loopstate.read.cache import digest

_HEADING = rb"#{1,6}[ \t]"
_CHECKED = r"\[[xX]\]|~~"
_WORDS_COMPARED = 30
_ENOUGH_FOR_THEM = 1000  # characters


class NoteFile:
    def __init__(self, data: bytes | None) -> None:
        self.lines = [line.rstrip() for line in split_lines(data or b"")[1]]
        self._starts = []  # of the sections
        for index, line in enumerate(self.lines):
            if line.startswith(b"#") and re.match(_HEADING, line):
                self._starts.append(index)
        self._rests: dict[int, str] = {}  # by section

    def remember_in(self, item: Item, line_number: int) -> None:
        """Where the item's line stands, so that a later version can be compared with this one."""
        section = bisect_left(self._starts, line_number) - 1
        item.heading = item.rest_of_file = ""
        if section >= 0:
            item.heading = self._headings[section]
            item.rest_of_file = self._rest(section)

    def differs_only_in_section_of(self, item: Item) -> bool:
        if item.heading not in self._headings:
            return False
        return self._rest(self._headings.index(item.heading)) == item.rest_of_file

    def has(self, item: Item) -> bool:
        return f" {_beginning(item)}" in f" {self._words}"

    def has_checked(self, item: Item) -> bool:
        """Or struck out."""
        beginning = _beginning(item)
        return any(words.startswith(beginning) for words in self._words_after_checks)

    @cached_property
    def _headings(self) -> list[str]:
        return [_digest([self.lines[start]]) for start in self._starts]

    def _rest(self, section: int) -> str:
        if section not in self._rests:
            start, end = [*self._starts, len(self.lines)][section : section + 2]
            self._rests[section] = _digest(self.lines[:start] + self.lines[end:])
        return self._rests[section]

    @cached_property
    def _text(self) -> str:
        return b"\n".join(self.lines).decode(errors="replace")

    @cached_property
    def _words(self) -> str:
        return _joined(_words_in(self._text))

    @cached_property
    def _words_after_checks(self) -> list[str]:
        parts = re.split(_CHECKED, self._text)[1:]
        return [_joined(_words_in(part[:_ENOUGH_FOR_THEM])) for part in parts]


def _digest(lines: list[bytes]) -> str:
    """Blank lines do not count."""
    return digest(b"\n".join(filter(None, lines)))[:8]


def _beginning(item: Item) -> str:
    return _joined(_words_in(item.text)[:_WORDS_COMPARED])


def _words_in(text: str) -> list[str]:
    """Without markup, which people and agents change freely."""
    return re.findall(r"\w+", text.casefold())


def _joined(words: list[str]) -> str:
    return " ".join(words) + " "
