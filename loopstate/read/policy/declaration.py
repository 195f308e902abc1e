"""One loop as LOOP.md's prose declares it: its name, its level, and the lines about it."""

from __future__ import annotations

import re

from loopstate.model.names import PATTERNS, loop_id
from loopstate.model.terms import Level
from loopstate.read.lexicon import vocabulary as words
from loopstate.read.syntax.markdown import Line
from loopstate.read.values.schedule import Schedule

LEVEL = r"(?<![A-Za-z\d])(?:[Ll]|[Ll]evel )([0-3])(?![A-Za-z\d])"
_TOPICS = {
    "cadence": words.CADENCE,
    "level": f"{words.LEVEL}|{words.STATUS}",
    "state": words.STATE,
    "hours": words.WINDOW,
    "id": "(loop )?id",
    "remark": r"skip( \w+)?|conditions?|pre ?flight|preconditions?",
}


class Declaration:
    def __init__(self, name: str, line: Line) -> None:
        self.name, self.line = words.clean_name(name), line
        self.id = loop_id(self.name)
        self.standard = self.id in PATTERNS
        self.facts: list[tuple[str, str, Line]] = []  # a topic, its text, and where that stands
        # A translated name often has the pattern's own beside it, and the other files use that.
        for remark in re.findall(r"\(([^()]*)\)", words.plain(name)):
            if loop_id(remark) in PATTERNS and not self.name.isascii():
                self.add(line, id=remark)

    @property
    def topics(self) -> set[str]:
        return {topic for topic, _, _ in self.facts}

    def add(self, line: Line, **texts: str) -> Declaration:
        self.facts += [(topic, text, line) for topic, text in texts.items() if text.strip()]
        return self

    def add_keyed(self, lines: list[Line]) -> Declaration:
        for line in (line for line in lines if line.key and line.value):
            for topic, pattern in _TOPICS.items():
                if words.is_a(pattern, line.key):
                    self.add(line, **{topic: line.text if topic == "remark" else line.value})
        return self


def level_in(text: str) -> Level | None:
    text = re.sub(r"(?i)\b(?:from|not|was|not yet|before|until) L\d", "", words.plain(text))
    if match := re.search(LEVEL, text):
        return Level(f"L{match[1]}")
    return Level.L1 if words.has(words.ONLY_REPORTS, words.label(text, remarks=True)) else None


def switched_off(text: str) -> bool:
    """`OFF`, `L2 — planned`; but not `L1 (auto-merge off)` or `L1, L2 planned`."""
    start = r"^\W*+(?:l\d\W*+(?:report.only|assisted|auto)?\W*+)?|[—–(,;] ?"
    end = r" ?$| ?[(),.;—–]| (?:until|for|since)"
    alone = rf"(?:{start})(?:currently )?(?:{words.OFF})(?:{end})|{words.OFF_ANYWHERE}"
    return re.search(alone, words.plain(text).casefold()) is not None


def is_schedule(text: str, or_manual: bool = False) -> bool:
    try:
        return Schedule(text).cadence is not None or (or_manual and bool(words.label(text)))
    except ValueError:
        return False
