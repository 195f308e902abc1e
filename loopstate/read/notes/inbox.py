"""The items of a state file that wait for a person."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.model.inbox import mark_in, note_key
from loopstate.model.notes import InboxItem, ShownItem
from loopstate.model.places import Place
from loopstate.model.statements import Statement
from loopstate.read.page import Page
from loopstate.read.syntax.inline import plain
from loopstate.read.syntax.lines import Line
from loopstate.read.values.targets import is_nothing

_OUR_LINE = r"\s*(?:[-*+]|\d+[.)])\s+(?:\[(?P<box>[^\]]{0,3})\])?(?P<text>.*)"


def items(page: Page) -> Iterator[Statement]:
    for line in page.lines:
        if not line.is_item or line.parent or line.checked:
            continue
        said = plain(line.value or line.text)  # "Cause: none" is a form with nothing in it
        is_empty = is_nothing(plain(line.text)) or line.lexicon.words(said).is_a("nothing")
        if any(_is_the_inbox(heading) for heading in line.headings) and not is_empty:
            text = _unescaped(line.text)
            item = InboxItem(text, page.document.place(line), note_key(text))
            yield page.says("inbox", item, line)


def shown_items(path: str, data: bytes) -> list[ShownItem]:
    """List our own lines, wherever they stand."""
    found = []
    for number, line in enumerate(data.splitlines(), 1):
        mark = mark_in(line)
        parts = mark and re.match(_OUR_LINE, mark.words.decode(errors="replace"))
        if mark and parts:
            is_checked = bool((parts["box"] or "").strip())
            text = _unescaped(parts["text"]).strip()
            found.append(ShownItem(mark.id, mark.kind, text, Place(path, number), is_checked))
    return found


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)|\u200b", r"\1", text)


def _is_the_inbox(heading: Line) -> bool:
    """Tell whether a heading opens the inbox. `Escalation triggers` is a policy."""
    return heading.label.has("inbox") and not heading.label.has("rules")
