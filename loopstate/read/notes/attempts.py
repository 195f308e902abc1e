"""The attempts that a state file counts for each of its items."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.model.notes import Attempts
from loopstate.model.statements import Statement
from loopstate.read.page import Page
from loopstate.read.subjects import targets_of
from loopstate.read.syntax.fields import Form
from loopstate.read.syntax.inline import plain
from loopstate.read.syntax.lines import Line

_COUNT = r":? ?(\d{1,3})(?![\d:-])(?: ?(?:/|of) ?(\d{1,3}))?"


def attempts(page: Page) -> Iterator[Statement]:
    counted: dict[Line, re.Match[str]] = {}
    for field in page.fields:
        if field.form != Form.OVER and field.label.is_a("attempts"):
            count = re.match(_COUNT, plain(field.value))
            if count:
                counted[field.line] = count
    for line in page.lines:
        if line.is_code or line.checked:
            continue
        count = counted.get(line) or _count_in_sentence(line)
        if count is None:
            continue
        about = targets_of(line)
        if not about and not line.words.starts_with("attempts"):
            about = plain(line.text).strip("| ").split()[:1]
        loop = page.subjects.of(line) or page.owner
        limit = None
        if count[2]:
            limit = int(count[2])
        found = Attempts(loop, int(count[1]), limit, page.document.place(line), about)
        yield page.says("attempts", found, line, loop)


def _count_in_sentence(line: Line) -> re.Match[str] | None:
    """Find a count of attempts that comes with its limit, as in "attempt 2 of 3".

    "Max attempts" is a rule, not a count.
    """
    words = line.words
    for span in words.find("attempts"):
        is_a_rule = words[max(0, span.first - 2) : span.first].has("cap")
        count = re.match(_COUNT, plain(line.text[words.tokens[span.stop - 1].end :][:40]))
        if count and count[2] and not is_a_rule:
            return count
    return None
