"""Whom a labelled cap is for: one loop, each loop, the loops of one level, or all together."""

from __future__ import annotations

from loopstate.model.notes import EVERY_LOOP
from loopstate.model.policy import Rank, Statement
from loopstate.model.terms import Level
from loopstate.read.page import Page
from loopstate.read.policy.cap_labels import Measure
from loopstate.read.syntax.fields import Field, Form
from loopstate.read.syntax.lines import Line
from loopstate.read.values.levels import levels_named, starts_with_level
from loopstate.read.values.loop_names import clean_name


def blank_cap(page: Page, field: Field, label: Measure, above: list[Measure]) -> Statement | None:
    """A statement with no value yet, that says whom the field's caps are for.

    Its loop is None if all loops share them. There is no statement for a row about something else.
    """
    shared = page.says("", None, field.line)
    loop = field.loop
    own_level = label.level
    if field.form == Form.CELL and field.table and not loop:
        row = _Row(page, field)
        if row.is_a_total:
            return shared
        if not (row.level or row.names_a_loop) and len(field.table.rows) > 1:
            return None
        own_level = row.level or own_level
        loop = row.loop
    if loop and label.loop and page.subjects.named(loop) != label.loop:
        return None  # "Max triage runs" in another loop's row
    loop = loop or label.loop
    if not loop and label.is_shared and not label.is_for_each:
        return shared
    loop = loop or page.subject(field) or next((each.loop for each in above if each.loop), None)
    if loop:
        return page.says("", None, field.line, loop).but(level=own_level)
    if above and above[0].is_shared and not label.is_for_each:
        return shared
    for_each_loop = page.says("", None, field.line, EVERY_LOOP)
    for_each_loop.level = own_level or next((each.level for each in above if each.level), None)
    if label.is_for_each:
        for_each_loop.rank = Rank.HINT
    return for_each_loop


def is_a_total(name: str, line: Line) -> bool:
    label = line.lexicon.label(clean_name(name))
    return label.has("shared", "all") and (label.starts_with("shared") or label.size <= 2)


class _Row:
    """What the name of a cell's row stands for: the total, a level, a loop, or none of them."""

    def __init__(self, page: Page, cell: Field) -> None:
        first_cell = cell.line.text.strip("|｜ ").partition("|")[0]
        name = cell.row_name or first_cell
        words = cell.line.lexicon.words(name)
        levels = levels_named(words)
        self.is_a_total = is_a_total(name, cell.line)
        self.names_a_loop = bool(cell.row_name or page.subjects.named(name))
        self.level: Level | None = None
        self.loop: str | None = None
        if starts_with_level(words) or (levels and not self.names_a_loop):
            self.level = levels[0]
        elif self.names_a_loop:
            self.loop = clean_name(name) or None
