"""Claims that people and agents write by hand, and the attempts that they count."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.model.claims import WRITTEN, Claim
from loopstate.model.notes import Attempts
from loopstate.read import targets
from loopstate.read import vocabulary as words
from loopstate.read.document import Document
from loopstate.read.markdown import CODE, HEADING, ITEM, Line
from loopstate.read.subjects import Subjects
from loopstate.read.tables import Row, Table

_KEY = rf"(?i)(?:{words.ACTING_ON})[*_`]{{0,3}} ?[:：=](?:[*_`]{{1,2}}(?= |$))?"
_MARK = rf"(?i)(?:[—–:(\[]| -) ?[*`]{{0,2}}(?:{words.ACTING_ON})\W*$"


def claims(
    document: Document, lines: list[Line], owner: str, subjects: Subjects
) -> Iterator[Claim]:
    rows = {
        row.line: (table, row) for table in document.tables for row in (table.header, *table.rows)
    }
    for line in lines:
        holder = (
            subjects.of(line)
            if line.parent or line.headings or line.kind == ITEM or line.key
            else None
        )
        if line in rows and not words.is_a(words.ACTING_ON, line.key):
            table, row = rows[line]
            values = _in_table(table, row)
            holder = subjects.named(row[table.column(words.LOOP_COLUMN, "owner|holder")]) or holder
        else:
            values = _in_prose(line, subjects)
        claim = Claim(holder or owner, kind=WRITTEN, place=document.place(line))
        for found in map(targets.written, values):
            claim.targets += found.targets
            claim.paths += found.paths
        if claim.things:
            yield claim


def _in_table(table: Table, row: Row) -> list[str]:
    column = table.column(words.ACTING_ON)
    status = words.label(row[table.column(words.STATUS)])
    if row is table.header or words.is_a(rf"(?:{words.RESOLVED}|idle|merged)( .*)?", status):
        return []
    in_section = row.line.heading and words.is_a(words.ACTING_ON, row.line.heading.label)
    ticked = column is not None and (words.truth(row[column]) or row[column] in ("✅", "✓", "x"))
    if ticked or words.is_a(words.ACTING_ON, status) or (column is None and in_section):
        return [", ".join(targets.mentions(" ".join(row.cells)).things) or row[0]]
    return [row[column]]


def _in_prose(line: Line, subjects: Subjects) -> list[str]:
    if line.kind == CODE and not line.under(r"acting on|claims?|current|lanes?|locks?"):
        return []
    if mark := re.search(_MARK, line.text):
        subject = line.text[: mark.start()]
        if line.kind == HEADING or targets.mentions(subject).things:
            return [] if subjects.named(subject) else [subject]
    if line.kind == HEADING and not line.key:
        return []
    if words.is_a(words.ACTING_ON, line.key):
        value = line.value
    elif key := re.search(_KEY, line.text):
        before = line.text[: key.start()].rstrip("*_` ")
        if not (before.endswith(tuple("—–-:|(,;·")) or subjects.named(before)) or words.has(
            rf"{words.EXAMPLE}|must|should|writes?|sets?|use|note", words.label(before, True)
        ):
            return []  # a sentence about the key
        value = line.text[key.end() :].rstrip(")")
    elif line.heading and words.is_a(words.ACTING_ON, line.heading.label) and not line.parent:
        value = line.value if subjects.named(line.pair[0]) else line.text
        return [value] if line.kind == ITEM or len(value.split()) < 6 else []
    else:
        return []
    if not value:
        return [child.text for child in line.children if not child.checked]
    if words.label(value) in ("true", "yes", "是"):
        return [", ".join(subject_of(line))]
    return [value]


def subject_of(line: Line) -> list[str]:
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


def attempts(
    document: Document, lines: list[Line], owner: str, subjects: Subjects
) -> Iterator[Attempts]:
    counters = {
        row.line: "attempts: " + row[column]
        for table in document.tables
        if (column := table.column(r"attempts?|尝试(次数)?")) is not None
        for row in table.rows
    }
    pattern = (
        r"(?i)(?:(?<!max )(?<!fix )attempts?|尝试(?:次数)?)(:)? ?(\d{1,3})(?![\d:-])(?: ?(?:/"
        r"|of) ?(\d{1,3}))?"
    )
    for line in lines:
        text = counters.get(line, line.text)
        if line.kind == CODE or not re.search("(?i)attempt|尝试", text):
            continue
        match = re.search(pattern, words.plain(text))
        if match and (match[3] or (match[1] and (line in counters or line.key == "attempts"))):
            limit, about = int(match[3]) if match[3] else None, subject_of(line)
            if not about and (match.start() or line in counters):
                about = words.plain(line.text).strip("| ").split()[:1]
            yield Attempts(
                subjects.of(line) or owner, int(match[2]), limit, document.place(line), about
            )


def links(document: Document, lines: list[Line]) -> Iterator[list[str]]:
    """Each pull request that is named together with one branch."""
    texts = [line.text for line in lines]
    for line in (line for line in lines if words.is_a(r"(head )?branch|head|分支", line.key)):
        if entry := line.parent or line.heading:
            texts.append(f"{entry.text} branch {words.plain(line.value)}")
    for table in document.tables:
        number, branch = (
            table.column(r"pr|pull request|pr number"),
            table.column(r"(head )?branch|分支"),
        )
        if number is not None and branch is not None:
            texts += [
                f"{targets.target(words.plain(row[number]))} branch {words.plain(row[branch])}"
                for row in table.rows
            ]
    for text in texts:
        if not re.search(r"(?i)[#＃]\d|pr.?\d|pull", text):
            continue
        found = dict.fromkeys(targets.mentions(text).targets)
        numbers = [name for name in found if name.startswith("#")]
        branches = [name for name in found if name not in (*numbers, "main", "master")]
        if len(numbers) == 1 and branches:
            yield [numbers[0], branches[0]]
        elif branches:  # several, side by side: "#1 (fix/a), #2 (fix/b)"
            yield from (
                [f"#{n}", targets.target(b)]
                for n, b in re.findall(r"#(\d+) \(`?([\w./-]+)`?\)", text)
            )
