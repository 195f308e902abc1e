"""The items of a state file that wait for a person."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.model.notes import InboxItem
from loopstate.model.policy import Statement
from loopstate.read.page import Page
from loopstate.read.syntax.inline import plain
from loopstate.read.syntax.lines import Line
from loopstate.read.values.targets import is_nothing


def items(page: Page) -> Iterator[Statement]:
    """Our own items are among them."""
    for line in page.document.lines:
        if not line.is_item or line.parent or line.checked or not page.is_live(line):
            continue
        is_empty = is_nothing(plain(line.text)) or line.words.is_a("nothing")
        if any(_is_the_inbox(heading) for heading in line.headings) and not is_empty:
            unescaped = re.sub(r"\\(.)|\u200b", r"\1", line.text)
            yield page.says("inbox", InboxItem(unescaped, page.document.place(line)), line)


def _is_the_inbox(heading: Line) -> bool:
    """`Escalation triggers` is a policy."""
    return heading.label.has("inbox") and not heading.label.has("rules")
