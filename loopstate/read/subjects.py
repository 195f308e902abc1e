"""Which loop, and which targets, a line is about."""

from __future__ import annotations

import re

from loopstate.model.names import loop_id
from loopstate.read.lexicon import vocabulary as words
from loopstate.read.syntax.markdown import Line
from loopstate.read.values import targets


class Subjects:
    def __init__(self, names: dict[str, str]) -> None:
        self._names = names  # each known spelling's id, to its loop's id
        self._seen: dict[Line, str | None] = {}

    def named(self, text: str) -> str | None:
        return self._names.get(loop_id(words.clean_name(text)))

    def of(self, line: Line) -> str | None:
        """The loop that the line, its list item or its section starts by naming."""
        for above in filter(
            None, (line, line.lead if not line.level else None, *line.parents, *line.headings)
        ):
            if above not in self._seen:
                start = re.split(r"[:：|]", above.text.lstrip("| "))[0]
                self._seen[above] = self.named(start) or (
                    self.named(above.text) if above.level else None
                )
            if found := self._seen[above]:
                return found
        return None


def targets_of(line: Line) -> list[str]:
    """The targets that a line, its list item or its entry's heading is about."""
    entries = [*line.parents, *(h for h in line.headings[:1] if h.level > 2)]
    for above in (line, *entries, *line.headings[:1]):
        if found := targets.mentions(re.sub(r"\d+ ?/ ?\d+", "", above.text)).targets:
            return found
    return (
        [targets.target(words.plain(entries[0].text).partition(" ")[0].rstrip(":"))]
        if entries
        else []
    )
