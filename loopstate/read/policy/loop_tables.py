"""Loops that are declared as the rows of a table."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from loopstate.read.lexicon import vocabulary as words
from loopstate.read.policy.declaration import LEVEL, Declaration, is_schedule, level_in
from loopstate.read.syntax.tables import Row, Table


def from_table(table: Table, sure: bool, has_list: bool = False) -> Iterator[Declaration]:
    """With `sure`, only a table that plainly declares loops; without, one that may.

    In a file that `has_list` of its loops, a table in another section needs levels to count.
    """
    heading = table.header.line.heading
    lenient = not sure or bool(heading and words.is_a(words.LOOP_LIST, heading.label))
    name = table.column(words.LOOP_COLUMN, *([words.NAME_COLUMN] if lenient else []))
    cadence = table.column(r"cadence.*", words.CADENCE)
    levels = [table.column(words.LEVEL), table.column(words.STATUS)]
    shaped_name, shaped_cadence, shaped_level = _by_shape(table, name)
    standard = shaped_name is not None
    staged = words.is_a(rf"{words.LEVEL}|weeks?|stages?|steps?|dates?", "".join(table.labels[:1]))
    if name is None and (cadence is None or lenient) and not staged:
        # Two of the three must show in the cells before a table with strange headers counts.
        timed = cadence is not None or shaped_cadence is not None
        if standard + timed + (shaped_level is not None) >= 2 and (shaped_level or not sure):
            name = shaped_name or 0
            if cadence is None and shaped_cadence is None and shaped_level == name + 2:
                cadence = name + 1  # unreadable to us, which is then reported
    if cadence is None and (shaped_level or not sure):
        cadence = shaped_cadence
    levels = [
        column for column in dict.fromkeys([*levels, shaped_level]) if column not in (None, name)
    ]
    levelled = any(level_in(row[column]) for row in table.rows for column in levels)
    costing = table.header.line.under(r"budget|costs?|estimates?|预算")
    if name is None or (cadence is None and not (levelled and lenient)):
        return
    aside = has_list and not table.header.line.under(words.LOOP_SECTION)
    if sure and (costing or aside) and not levelled:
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


def _by_shape(table: Table, name: int | None) -> tuple[int | None, int | None, int | None]:
    """The columns of standard names, cadences and levels, for headers that we do not know."""

    def mostly(test: Callable[[Row, int], object], other_than: int | None = None) -> int | None:
        for column in range(len(table.header.cells) if table.rows else 0):
            hits = sum(bool(test(row, column)) for row in table.rows)
            if column != other_than and 2 * hits >= len(table.rows):
                return column
        return None

    standard = mostly(lambda row, column: Declaration(row[column], row.line).standard)
    name = (standard or 0) if name is None else name
    level = mostly(lambda row, column: re.match(LEVEL, words.plain(row[column])), name)
    cadence = mostly(lambda row, column: column != level and _is_period(row[column]), name)
    return standard, cadence, level


def _is_period(cell: str) -> bool:
    """Token figures such as `2M` look like periods, but are written with a capital."""
    return len(cell) < 40 and not re.search(r"\d ?[kKM]\b|\$", cell) and is_schedule(cell)
