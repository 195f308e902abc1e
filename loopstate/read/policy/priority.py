"""Priority orders in prose: a chain of arrows, a numbered list, or a table."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.model.statements import Statement
from loopstate.read.lexicon.words import Words
from loopstate.read.page import Page
from loopstate.read.syntax.inline import plain, without_remarks
from loopstate.read.syntax.lines import Line
from loopstate.read.syntax.tables import Table
from loopstate.read.values.loop_names import clean_name
from loopstate.read.values.settings import ARROW

_UNRANKED = 10**6


def orders(page: Page) -> Iterator[Statement]:
    lists: dict[Line | None, list[Line]] = {}
    for line in page.lines:
        if line.is_heading or line.in_table:
            continue
        above = line.parent or line.lead or line.heading
        is_introduced = _introduces(above) or (_introduces(line.heading) and not line.parent)
        chain = _chain(page, line, is_introduced)
        if chain:
            yield page.says("priority", chain, line)
        elif line.ordered and is_introduced:
            lists.setdefault(above, []).append(line)
    for items in lists.values():
        yield page.says("priority", [_name(item.text) for item in items], items[0])
    for table in page.document.tables:
        names = _ranked_rows(table)
        if names and page.is_live(table.header.line):
            yield page.says("priority", names, table.header.line)


def _is_about_priority(label: Words) -> bool:
    return label.has("key priority") and not label.has("urgent")


def _introduces(line: Line | None) -> bool:
    return line is not None and _is_about_priority(line.label)


def _chain(page: Page, line: Line, is_introduced: bool) -> list[str]:
    is_keyed = _is_about_priority(line.key)
    if not (is_keyed or is_introduced):
        return []
    texts = [line.text]
    if is_keyed:
        texts = [line.value, *(each.text for each in line.wrapped_lines[1:])]
    parts = re.split(ARROW, without_remarks(plain(" ".join(texts))))
    if is_keyed and len(parts) == 1:
        parts = re.split("[,，、]", parts[0])
    if len(parts) == 1:
        return []
    names = [_name(name) for part in parts for name in part.split(" / ")]
    is_one_entry = line.ordered and len([name for name in names if page.subjects.named(name)]) < 2
    if is_one_entry:
        return []
    return names


def _ranked_rows(table: Table) -> list[str]:
    name = table.name_column
    is_introduced = _introduces(table.header.line.heading)
    rank = table.column("key priority")
    if rank is None and is_introduced:
        rank = table.column("key rank")
        if rank is None and table.labels and not table.labels[0]:  # headed "#"
            rank = 0
    if name is None or (rank is None and not is_introduced):
        return []
    ranked = []
    for row in table.rows:
        number = re.search(r"\d{1,6}", row[rank])
        if number:
            ranked.append((int(number[0]), _name(row[name])))
        elif is_introduced:
            ranked.append((_UNRANKED, _name(row[name])))
    return [name for _, name in sorted(ranked, key=lambda pair: pair[0])]


def _name(text: str) -> str:
    return clean_name(re.split(r"[:：,，;→]|\. | ->", plain(text))[0])
