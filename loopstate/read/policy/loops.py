"""The loops that LOOP.md declares in prose: in tables, under headings, in bullets, or alone."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.model.names import PATTERNS
from loopstate.read.lexicon import vocabulary as words
from loopstate.read.policy.declaration import Declaration, is_schedule, level_in
from loopstate.read.policy.loop_tables import from_table
from loopstate.read.syntax.document import Document
from loopstate.read.syntax.markdown import CODE, HEADING, ITEM, Line
from loopstate.read.values.targets import is_nothing

Sections = dict[Line | None, list[Line]]

_NOT_A_NAME = (
    rf"{words.CADENCE}|{words.LEVEL}|{words.STATUS}|{words.STATE}|{words.LOOP_NAME}|{words.WINDOW}"
    rf"|{words.TOTAL}|{words.KILL_SWITCH}|(active |multi |the |current )?loops?( \w+)?|l\d( .*)?"
    r"|(max|budget|limits?|priority|notes?|purpose|goal|owner|scope|overview|runs?|command|config"
    r"|configuration|settings|time ?zone|denylist|prompt|skills?|claude code|grok|codex)( .*)?"
)
_HYPOTHETICAL = (
    rf"(?:{words.NOT_YET})(?: (?:loops?|patterns?|steps|work|循环))?"
    rf"|(?:loops?|patterns?) (?:{words.NOT_YET})"
)


def declarations(document: Document) -> list[Declaration]:
    """Weaker forms count only in a file that has no plain declaration."""
    lines = [
        line
        for line in document.lines
        if not line.example and not any(words.is_a(_HYPOTHETICAL, h.label) for h in line.headings)
    ]
    live = set(lines)
    tables = [table for table in document.tables if table.header.line in live]
    sections: Sections = {}
    for line in lines:
        if line.kind != HEADING:
            sections.setdefault(line.heading, []).append(line)
    has_list = any(
        heading and words.is_a(words.LOOP_LIST, heading.label)
        for line in lines
        for heading in line.headings
    )
    found = [each for table in tables for each in from_table(table, True, has_list)]
    found += [*_from_headings(sections), *_from_bullets(lines)]
    found = found or [each for table in tables for each in from_table(table, sure=False)]
    found = found or list(_sole_loop(lines, sections))
    found = found or [each for line in lines if line.kind == CODE and (each := _slash_loop(line))]
    named = (d for d in found if not (is_nothing(d.name) or words.is_a(words.TOTAL, d.id)))
    return sorted(named, key=lambda declaration: declaration.line.number)


def _is_name(text: str) -> bool:
    return not words.is_a(_NOT_A_NAME, words.label(text))


def _from_headings(sections: Sections) -> Iterator[Declaration]:
    for heading, lines in sections.items():
        if not heading or not heading.headings:
            continue
        own = [line for line in lines if not line.parent or line.kind != ITEM]
        declaration = Declaration(heading.text, heading).add_keyed(own)
        topics = declaration.topics
        remark = words.plain(heading.text).partition(declaration.name or " ")[2]
        listed = any(words.has(words.LOOP_SECTION, h.label) for h in heading.headings[1:])
        numbered = listed and "cadence" in topics and heading.label.startswith("loop ")
        signs = (
            listed or declaration.standard,
            "cadence" in topics,
            level_in(remark) is not None,
            len(topics & {"level", "state", "id"}) >= (1 if "cadence" in topics else 2),
        )
        if (numbered or _is_name(declaration.name)) and sum(signs) >= 2:
            if "cadence" not in topics and is_schedule(remark):
                declaration.add(heading, cadence=remark.strip(" ()"))
            yield declaration.add(heading, level=remark)


def _slash_loop(line: Line) -> Declaration | None:
    """`CI Sweeper: /loop 15m (active hours)`."""
    pattern = r"(?i)(?:[-*] )?([^:：/]{2,60}?)\W{0,2}(?:[:：]|[—–-] )\W{0,4}/loop (.+)"
    if not (match := re.match(pattern, line.text)) or not _is_name(match[1]):
        return None
    return Declaration(match[1], line).add(line, cadence=match[2], remark=match[1] + match[2])


def _from_bullets(lines: list[Line]) -> Iterator[Declaration]:
    for line in (line for line in lines if line.kind == ITEM and not line.parent):
        if declaration := _slash_loop(line):
            yield declaration.add_keyed(line.children)
            continue
        section = line.heading.label if line.heading else ""
        listing = words.is_a(words.LOOP_LIST, section)
        timetable = words.is_a(r"((multi )?loop )?(schedules?|cadences?)", section)
        match = re.match(r"(.{2,60}?)(?:[:：]\**| [—–-] | (?=\()|$)(.*)", line.text)
        if not (match and (listing or timetable) and _is_name(match[1])):
            continue
        declaration, rest = Declaration(match[1], line).add_keyed(line.children), match[2].strip()
        short = len(declaration.name.split()) <= 4
        marked = short and line.text.startswith(("`", "**"))
        timed = short and is_schedule(rest, or_manual=listing)
        described = marked or timed or declaration.facts or declaration.standard
        if described if listing else timed and declaration.standard:
            yield declaration.add(line, cadence=rest if timed else "", remark=match[1] + rest)


def _sole_loop(lines: list[Line], sections: Sections) -> Iterator[Declaration]:
    """A file about one loop names it in a key, or else in its title."""
    keyed = [line for line in lines if line.key]
    names = (line for line in keyed if words.is_a(words.LOOP_NAME + "|loop id", line.key))
    naming = next((line for line in names if words.clean_name(line.value)), None)
    if naming:
        declaration = Declaration(naming.value, naming)
    elif title := next((line for line in lines if line.kind == HEADING), None):
        standard = [p.name for p in PATTERNS.values() if words.label(p.name) in title.label]
        subject = re.split(r" [—–-] |[:：—]", title.text, maxsplit=1)[-1]
        declaration = Declaration(standard[0] if standard else subject, title)
    else:
        return
    declaration.add_keyed(keyed)
    for heading, (first, *_) in sections.items():
        for topic, pattern in (("cadence", words.CADENCE), ("level", words.LEVEL)):
            if heading and words.is_a(pattern, heading.label) and not first.text.startswith("|"):
                declaration.add(first, **{topic: first.text})
    topics = declaration.topics
    if "cadence" in topics or (naming and (declaration.standard or "level" in topics)):
        yield declaration
