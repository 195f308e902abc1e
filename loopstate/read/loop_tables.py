"""Loops that are declared as the rows of a table."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from loopstate.read import vocabulary as words
from loopstate.read.declaration import LEVEL, Declaration, is_schedule, level_in
from loopstate.read.tables import Row, Table


def from_table(table: Table, sure: bool) -> Iterator[Declaration]:
    """With `sure`, only a table that plainly declares loops; without, one that may."""
    heading = table.header.line.heading
    lenient = not sure or bool(heading and words.is_a(words.LOOP_LIST, heading.label))
    name = table.column(words.LOOP_COLUMN, *([words.NAME_COLUMN] if lenient else []))
    cadence = table.column(r"cadence.*", words.CADENCE)
    levels = [table.column(words.LEVEL), table.column(words.STATUS)]
    if name is None and cadence is None:
        name, cadence, levels = _by_shape(table, sure)
    levels = [column for column in levels if column not in (None, name)]
    levelled = any(level_in(row[column]) for row in table.rows for column in levels)
    costing = table.header.line.under(r"budget|costs?|estimates?|预算")
    if name is None or (cadence is None and not (levelled and lenient)):
        return
    if sure and costing and not levelled:
        return
    state, hours = table.column(words.STATE), table.column(words.WINDOW + "|window|hours")
    notes, switch = table.column(r"notes?|conditions?|备注"), table.column("enabled|active")
    for row in table.rows:
        declaration = Declaration(row[name], row.line)
        declaration.add(row.line, cadence=row[cadence], state=row[state], hours=row[hours])
        for column in levels:
            declaration.add(row.line, level=row[column])
        disabled = words.label(row[switch]) and words.truth(row[switch]) is False
        if disabled or row[name].startswith("~~"):
            declaration.add(row.line, level="off")
        remarks = " ".join([*re.findall(r"\(([^()]*)\)", row[name]), row[notes]])
        yield declaration.add(row.line, remark=remarks)


def _by_shape(table: Table, sure: bool) -> tuple[int | None, int | None, list[int | None]]:
    """The name, cadence and level columns by their content, for a language that we do not know."""

    def mostly(test: Callable[[Row, int], object], other_than: int | None = None) -> int | None:
        for column in range(len(table.header.cells) if table.rows else 0):
            hits = sum(bool(test(row, column)) for row in table.rows)
            if column != other_than and 2 * hits >= len(table.rows):
                return column
        return None

    standard = mostly(lambda row, column: Declaration(row[column], row.line).standard)
    name = standard or 0
    level = mostly(lambda row, column: re.match(LEVEL, words.plain(row[column])), name)
    cadence = mostly(lambda row, column: len(row[column]) < 40 and is_schedule(row[column]), name)
    signs = sum(column is not None for column in (standard, level, cadence))
    if signs < 2 or (sure and level is None):
        return None, None, []
    return name, cadence, [level]
