"""Which loop, and which targets, a line is about."""

from __future__ import annotations

import re
from functools import cached_property

from loopstate.model.names import loop_id
from loopstate.read.lexicon.words import Span, Words
from loopstate.read.syntax.inline import plain
from loopstate.read.syntax.lines import Line
from loopstate.read.values import targets
from loopstate.read.values.loop_names import clean_name

_LONGEST_NAME = 8  # words
_MOST_NAMES = 20  # in one sentence


class Subjects:
    def __init__(self, names: dict[str, str]) -> None:
        self._names = names  # each known spelling's id, to its loop's id
        self._named_by_line: dict[Line, str | None] = {}

    @cached_property
    def _first_words(self) -> set[str]:
        return {name.partition("-")[0] for name in self._names}

    def named(self, text: str) -> str | None:
        """Find the loop whose name the text is."""
        return self._names.get(loop_id(text[:200])) or self._names.get(loop_id(clean_name(text)))

    def spelled(self, words: Words) -> str | None:
        if not words:
            return None
        return self.named(words.text[words.tokens[0].start : words.tokens[-1].end])

    def take_name(self, words: Words) -> tuple[str | None, Words]:
        """Return the first loop that some words name among other things, and those other words."""
        span = self._find_name(words)
        if span is None:
            return None, words
        rest = words.tokens[: span.first] + words.tokens[span.stop :]
        loop = self._names["-".join(words.all[span.first : span.stop])]
        return loop, Words(words.lexicon, words.text, rest)

    def take_names(self, words: Words) -> tuple[list[str], Words]:
        """Return every loop that some words name, and the other words."""
        loops: list[str] = []
        loop, rest = self.take_name(words)
        while loop and len(loops) < _MOST_NAMES:
            loops.append(loop)
            loop, rest = self.take_name(rest)
        return loops, rest

    def _find_name(self, words: Words) -> Span | None:
        for first, word in enumerate(words.all):
            if word not in self._first_words:
                continue
            for stop in range(min(len(words), first + _LONGEST_NAME), first, -1):
                if "-".join(words.all[first:stop]) in self._names:
                    return Span(first, stop)
        return None

    def of(self, line: Line) -> str | None:
        """Find the loop that the line, its list item or its section starts by naming."""
        for above in (line, line.lead, *line.parents, *line.headings):
            if above is None:
                continue
            if above not in self._named_by_line:
                self._named_by_line[above] = self._starting(above)
            if self._named_by_line[above]:
                return self._named_by_line[above]
        return None

    def _starting(self, line: Line) -> str | None:
        loop = self.named(re.split(r"[:：|]", line.text.lstrip("| "), maxsplit=1)[0])
        if loop is None and line.is_heading:
            return self.named(line.text)
        return loop


def targets_of(line: Line) -> list[str]:
    """List the targets that a line, its list item or its entry's heading is about."""
    section = line.headings[:1]
    entries = line.parents + [heading for heading in section if heading.level > 2]
    for above in (line, *entries, *section):
        without_counts = re.sub(r"(?<!\d)\d+ ?/ ?\d+", "", above.text)
        found = targets.mentions(without_counts).targets
        if found:
            return found
    if not entries:
        return []
    first_word = plain(entries[0].text).partition(" ")[0]
    return [targets.target(first_word.rstrip(":"))]
