"""The attempts that a state file counts for each of its items."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.model.notes import Attempts
from loopstate.read.lexicon import vocabulary as words
from loopstate.read.subjects import Subjects, targets_of
from loopstate.read.syntax.document import Document
from loopstate.read.syntax.markdown import CODE, Line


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
            limit, about = int(match[3]) if match[3] else None, targets_of(line)
            if not about and (match.start() or line in counters):
                about = words.plain(line.text).strip("| ").split()[:1]
            yield Attempts(
                subjects.of(line) or owner, int(match[2]), limit, document.place(line), about
            )
