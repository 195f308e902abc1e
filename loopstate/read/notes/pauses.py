"""The kill switch, and pauses of single loops."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.model.notes import EVERY_LOOP, Pause
from loopstate.model.places import Edit
from loopstate.read.lexicon import vocabulary as words
from loopstate.read.subjects import Subjects
from loopstate.read.syntax.document import Document
from loopstate.read.syntax.markdown import HEADING, ITEM, Line

_BARE = r"(?i)[^\w|]*+(loop[-_ ]pause[-_ ]all)[*_`.! ]*+(?:#.*|\((?:set by|since|until|by) .*\))?"
_STOPPED = r"\W*(paused|已?暂停)(?![a-z]| (?:if|when))"
_ABOUT_STATUS = r"status|state|switch(?:es)?|paused?|loops?|controls?|flags?|状态|暂停"


def pauses(
    document: Document, lines: list[Line], scope: str | None, subjects: Subjects
) -> Iterator[Pause]:
    """`scope` is whom a plain `paused: true` stops; None in a file that is no known loop's."""
    for line in lines:
        if line.kind == HEADING or line.checked is False or line.text.startswith(("#", "~~")):
            continue
        ends_a_sentence = line.sentence != line.text and line.text.endswith(".")
        if not ends_a_sentence and (bare := re.fullmatch(_BARE, line.text)):
            yield Pause(EVERY_LOOP, document.place(line), Edit(bare[1], f"{bare[1]}: false"))
        elif line.key and (word := re.search(r"[^\W_]+", line.value)):
            if loop := _whom(line, scope, subjects):
                is_flag = words.has("switch|paused?|暂停", line.key)
                old, running = line.value[: word.end()], "false" if is_flag else "active"
                yield Pause(loop, document.place(line), Edit(old, old[: word.start()] + running))
            elif _names_the_switch(line) and line.value == word[0] and words.truth(word[0]) is None:
                message = f"is the kill switch on? Write true or false in place of {word[0]!r}"
                document.report("bad-value", line.number, message, blocks=True)


def _names_the_switch(line: Line) -> bool:
    return "all" in line.key and words.is_a(words.KILL_SWITCH, line.key)


def _whom(line: Line, scope: str | None, subjects: Subjects) -> str | None:
    """The loop that a `key: value` line stops."""
    if not re.search(r"paus|kill|暂停", line.text.lower()):
        return None
    flag, stopped = words.truth(line.value), re.match(_STOPPED, words.plain(line.value).lower())
    if words.is_a(words.KILL_SWITCH, line.key):
        return EVERY_LOOP if flag and (scope or _names_the_switch(line)) else None
    if words.is_a(words.PAUSED, line.key):
        # "Paused: 1" is a count, and under an item or an entry the key is about that.
        entry = any(
            h.level > 2 and (line.kind == ITEM or re.search(r"#\d|/", h.text))
            for h in line.headings[:1]
        )
        own = not entry and (line.flush or not line.parent)
        return (
            (subjects.of(line) or (scope if own else None))
            if flag and not line.value[0].isdigit()
            else None
        )
    if named := re.fullmatch(r"paused? (.+)|(.+) paused?", line.key):
        return subjects.named(named[1] or named[2]) if flag else None
    if not stopped or not words.is_a(words.STATUS, line.key):
        return subjects.named(line.pair[0]) if stopped else None
    # Under a task or a story, "Status: paused" is about that task.
    general = not line.parent and all(words.has(_ABOUT_STATUS, h.label) for h in line.headings[:1])
    return subjects.of(line) or (scope if general or "loop" in line.key else None)
