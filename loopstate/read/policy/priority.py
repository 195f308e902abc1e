"""Priority orders in prose: a chain of arrows, a numbered list, or a table."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.model.policy import Statement
from loopstate.read.lexicon import vocabulary as words
from loopstate.read.syntax.document import Document
from loopstate.read.syntax.markdown import HEADING, Line

ARROW = r"→|⇒|[-=]{1,2}>|&gt;|>"


def priorities(document: Document) -> Iterator[Statement]:
    lists: dict[Line | None, list[Line]] = {}
    for line in document.lines:
        if line.example or line.kind == HEADING:
            continue
        context = line.parent or line.lead or line.heading
        introduced = _about_priority(context) or _about_priority(line.heading)
        keyed = words.has(words.PRIORITY, line.key) and not words.has(words.URGENCY, line.key)
        chain = re.split(ARROW, words.plain(line.value if keyed else line.text))
        if keyed and not chain[1:]:
            chain = re.split("[,，、]", chain[0])
        if chain[1:] and (keyed or introduced):
            yield Statement(
                "priority",
                [
                    _name(name)
                    for part in chain
                    for name in words.without_remarks(part).split(" / ")
                ],
                document.place(line),
            )
        elif line.ordered and (_about_priority(context) or (introduced and not line.parent)):
            lists.setdefault(context, []).append(line)
    for items in lists.values():
        yield Statement("priority", [_name(item.text) for item in items], document.place(items[0]))
    for table in document.tables:
        name = table.column(words.LOOP_COLUMN, words.NAME_COLUMN)
        ranked = "|rank|order|" if _about_priority(table.header.line.heading) else ""
        rank = table.column(words.PRIORITY + ranked)
        if name is None or table.header.line.example or (rank is None and not ranked):
            continue
        ranks = [re.search(r"\d{1,6}", row[rank]) for row in table.rows]
        order = [(int(r[0]) if r else 10**6, i) for i, r in enumerate(ranks) if r or ranked]
        names = [_name(table.rows[index][name]) for _, index in sorted(order)]
        yield Statement("priority", names, document.place(table.header.line))


def _about_priority(line: Line | None) -> bool:
    return bool(
        line and words.has(words.PRIORITY, line.label) and not words.has(words.URGENCY, line.label)
    )


def _name(text: str) -> str:
    return words.clean_name(re.split(r"[:：,，;]|\. ", words.plain(text))[0])
