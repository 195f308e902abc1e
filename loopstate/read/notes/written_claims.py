"""Claims that people and agents write by hand."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile

from loopstate.model.claims import Claim
from loopstate.model.terms import ClaimKind
from loopstate.read.lexicon import vocabulary as words
from loopstate.read.subjects import Subjects, targets_of
from loopstate.read.syntax.document import Document
from loopstate.read.syntax.markdown import CODE, HEADING, ITEM, Line
from loopstate.read.syntax.tables import Row, Table
from loopstate.read.values import targets

_KEY = rf"(?i)(?:{words.ACTING_ON})[*_`]{{0,3}} ?[:：=](?:[*_`]{{1,2}}(?= |$))?"
_MARK = rf"(?i)(?:[—–:(\[]| -) ?[*`]{{0,2}}(?:{words.ACTING_ON})[^\w:]*(?:$|since\b|\()"
_SENTENCE = rf"(?i)\W*(?:{words.ACTING_ON})\W* (?=(?:pr )?#\d|`|[\w.-]+/)"
_INSTRUCTION = r"examples?|e g|must|should|writes?|sets?|use|note"


def claims(
    document: Document, lines: list[Line], owner: str, subjects: Subjects
) -> Iterator[Claim]:
    rows = {
        row.line: (table, row) for table in document.tables for row in (table.header, *table.rows)
    }
    for line in lines:
        holder = None
        if line in rows and not words.is_a(words.ACTING_ON, line.key):
            table, row = rows[line]
            columns = (
                table.column(words.LOOP_COLUMN, "owner|holder"),
                table.column(words.ACTING_ON),
            )
            holder = next(filter(None, (subjects.named(row[column]) for column in columns)), None)
            values = _in_table(table, row, subjects)
        else:
            values = _in_prose(line, subjects)
        claim = Claim(kind=ClaimKind.WRITTEN, place=document.place(line))
        for found in map(targets.written, values):
            claim.targets += found.targets
            claim.paths += found.paths
        if claim.things:
            yield claim.but(holder=holder or subjects.of(line) or owner)


def _in_section(line: Line) -> bool:
    """Whether the line is an entry of an "Acting On" section, and no detail of one."""
    # A lead-in with a colon is a key, and takes its list as its value.
    titles = (
        line.heading,
        line.lead if line.lead and not line.lead.key and not line.level else None,
    )
    return not line.parent and any(
        each and words.is_a(words.ACTING_ON, each.label) for each in titles
    )


def _in_table(table: Table, row: Row, subjects: Subjects) -> list[str]:
    column = table.column(words.ACTING_ON)
    status = words.label(row[table.column(words.STATUS)])
    if row is table.header or words.is_a(rf"(?:{words.RESOLVED}|idle)( .*)?", status):
        return []
    cell = row[column]
    ticked = (
        words.label(cell) in ("true", "yes", "是") or cell in ("✅", "✓") or subjects.named(cell)
    )
    if ticked or words.is_a(words.ACTING_ON, status) or (column is None and _in_section(row.line)):
        return [", ".join(targets.mentions(" ".join(row.cells)).things) or row[0]]
    return [cell]


def _in_prose(line: Line, subjects: Subjects) -> list[str]:
    if line.kind == CODE and not line.under(r"acting on|claims?|current|lanes?|locks?"):
        return []
    if mark := re.search(_MARK, line.text):
        subject = line.text[: mark.start()]
        if line.kind == HEADING or targets.mentions(subject).things:
            return [] if subjects.named(subject) else [subject]
    if (value := _keyed_value(line, subjects)) is None:
        return _listed(line, subjects) if _in_section(line) else []
    if not value:
        nested = [*line.children, *takewhile(lambda each: not each.flush, line.continuation)]
        return [_entry_value(each) for each in dict.fromkeys(nested) if not each.checked]
    return [", ".join(targets_of(line))] if words.label(value) in ("true", "yes", "是") else [value]


def _keyed_value(line: Line, subjects: Subjects) -> str | None:
    if words.is_a(words.ACTING_ON, line.key):
        return line.value
    if sentence := re.match(_SENTENCE, line.text):
        return line.text[sentence.end() :]
    if key := re.search(_KEY, line.text):
        before = line.text[: key.start()].rstrip("*_` ")
        stands_alone = before.endswith(tuple("—–-:|(,;·.")) or subjects.named(before)
        if stands_alone and not words.has(_INSTRUCTION, words.label(before, remarks=True)):
            return line.text[key.end() :].rstrip(")")
    return None


def _entry_value(line: Line) -> str:
    """Of `pr: 318` and `since: 14:02` under the key, only the first claims anything."""
    if not line.key or " " in line.pair[0] or targets.mentions(line.pair[0]).things:
        return line.text
    return (
        line.value
        if words.is_a(r"prs?|branch(?:es)?|targets?|issues?|paths?|files?", line.key)
        else ""
    )


def _listed(line: Line, subjects: Subjects) -> list[str]:
    if subjects.named(line.pair[0] or line.text):
        return [line.value]
    if line.kind in (ITEM, HEADING) or len(line.text.split()) < 6:
        return [_entry_value(line)]
    # A sentence claims only if it starts with what it is about.
    return [line.text] if targets.mentions(" ".join(line.text.split()[:2])).things else []
