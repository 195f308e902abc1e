"""Whom a labelled cap is for: one loop, each loop, the loops of one level, or all together."""

from __future__ import annotations

import re

from loopstate.model.notes import EVERY_LOOP
from loopstate.model.statements import Rank, Statement
from loopstate.model.terms import Level
from loopstate.read.page import Page
from loopstate.read.policy.cap_labels import Measure, Measures, WrittenCap
from loopstate.read.syntax.cells import cells
from loopstate.read.syntax.fields import Field, Form
from loopstate.read.syntax.lines import Line
from loopstate.read.values.levels import levels_named, starts_with_level
from loopstate.read.values.loop_names import clean_name


def blank_cap(page: Page, field: Field, label: Measure, above: list[Measure]) -> Statement | None:
    """Make a statement with no value yet, that says whom the field's caps are for.

    Its loop is None if all loops share them. There is no statement for a row about something else.
    """
    shared = page.says("", None, field.line)
    loop = field.loop
    own_level = label.level
    heads_its_column = page.subjects.named(field.name) is not None
    if field.form == Form.CELL and field.table and not loop and not heads_its_column:
        row = _Row(page, field)
        if row.is_a_default:
            return page.says("", None, field.line, EVERY_LOOP, Rank.HINT)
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
    loop = loop or page.subject(field)
    loop = loop or next((each.loop for each in above if each.loop), None)
    if loop:
        return page.says("", None, field.line, loop).but(level=own_level)
    if above and above[0].is_shared and not label.is_for_each:
        return shared
    for_each_loop = page.says("", None, field.line, EVERY_LOOP)
    for_each_loop.level = own_level or next((each.level for each in above if each.level), None)
    if label.is_for_each or field.words.ends_with("each"):
        for_each_loop.rank = Rank.HINT
    return for_each_loop


def is_a_total(name: str, line: Line) -> bool:
    label = line.lexicon.label(clean_name(name))
    return label.has("shared", "all") and (label.starts_with("shared") or label.size <= 2)


def is_a_default(name: str, line: Line) -> bool:
    """Tell whether a row gives the loops' default: `Default`, `Each loop`, `All other loops`."""
    label = line.lexicon.label(clean_name(name))
    return label.has("each", "others") and label.made_of("each", "others", "all", "any", "loop")


def shared_runs(page: Page, measures: Measures, cap: WrittenCap, line: Line) -> list[WrittenCap]:
    """Keep a cap on runs as shared only if its line clearly says that all loops share it.

    A total only adds up the loops' own caps. Any other is its loop's, or each loop's default.
    """
    own = measures.of(" ".join(each.text for each in line.wrapped_lines))
    names_all_loops = own.is_shared and own.words.has("loops")
    if line.in_table and is_a_total(cells(line.text)[0], line):
        return []
    if line.key and is_a_total(line.pair[0], line) and not (own.is_cap or names_all_loops):
        return []
    sharer = own if own.is_shared else next(iter(measures.above(line)), own)
    # "All loops run at most twice a day" and "Global limits" may mean each of them.
    is_clear = sharer.words.without("all").has("shared") or (names_all_loops and bool(line.key))
    loop = None if names_all_loops else own.loop or page.subjects.of(line)
    if loop or not (is_clear or line.in_table):
        cap.statement = cap.statement.but(loop=loop or EVERY_LOOP, rank=Rank.HINT)
    return [cap]


def with_each_loop_named(page: Page, field: Field, caps: list[WrittenCap]) -> list[WrittenCap]:
    """Repeat the caps of a row such as `Weeder, Mower` for each of those loops."""
    if not caps:
        return []
    names = re.split(r"[,/&+]| and ", field.row_name)
    loops = [page.subjects.named(name) for name in names]
    if len(loops) < 2 or not all(loops):
        return caps
    return [
        WrittenCap(cap.unit, cap.per, cap.statement.but(loop=loop))
        for cap in caps
        for loop in loops
    ]


class _Row:
    """Whom a cell's row is for: all together, each loop, a level, one loop, or none of them."""

    def __init__(self, page: Page, cell: Field) -> None:
        first_cell = cell.line.text.strip("|｜ ").partition("|")[0]
        name = cell.row_name or first_cell
        words = cell.line.lexicon.words(name)
        levels = levels_named(words)
        self.is_a_total = is_a_total(name, cell.line)
        self.is_a_default = is_a_default(name, cell.line) and not page.subjects.named(name)
        self.names_a_loop = bool(cell.row_name or page.subjects.named(name))
        self.level: Level | None = None
        self.loop: str | None = None
        if starts_with_level(words) or (levels and not self.names_a_loop):
            self.level = levels[0]
        elif self.names_a_loop:
            self.loop = clean_name(name) or None
