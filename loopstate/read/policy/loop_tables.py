"""Loops that are declared as the rows of a table."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable

from loopstate.model.names import PATTERNS, loop_id
from loopstate.read.policy.declarations import Declaration, is_loop_list, names_a_level
from loopstate.read.syntax.fields import Field, Form, is_key
from loopstate.read.syntax.inline import remarks
from loopstate.read.syntax.lines import Line
from loopstate.read.syntax.tables import Table
from loopstate.read.values.levels import starts_with_level
from loopstate.read.values.loop_names import clean_name, long_name
from loopstate.read.values.schedule import is_timed

_ROWS_SAMPLED = 20


class LoopTable:
    """A table's columns by their headers or, where we do not know those, by their cells."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._line = table.header.line
        self._is_listed = is_loop_list(self._line.heading)
        self._cadence = self._keyed("key cadence")
        if self._cadence is None:
            self._cadence = table.column("key cadence alone")
        self._standard = self._mostly(lambda cell: loop_id(clean_name(cell)) in PATTERNS)
        self._name = table.name_column
        if self._name is None:
            self._name = self._standard or self._first_column_of_words()
        self._shaped_level = self._mostly(self._is_level, self._name)
        self._shaped_cadence = self._mostly(self._is_period, self._name, self._shaped_level)

    @property
    def plainly_declares(self) -> bool:
        """Whether it plainly declares loops.

        It needs names, and levels or a place under "Active loops" to bear them out.
        """
        table = self._table
        if self._is_a_plan or self._is_keyed:
            return False
        has_cadence = self._cadence is not None
        is_timed = has_cadence or self._shaped_cadence is not None
        if table.loop_column is not None:
            return self._is_listed or (self._has_levels and is_timed)
        if self._is_listed:
            return table.name_column is not None or is_timed or self._has_levels
        has_shape = self._shaped_level is not None and (is_timed or self._standard is not None)
        return has_shape and not has_cadence

    @property
    def declares_unless_aside(self) -> bool:
        """Whether it declares loops by their names and cadences.

        A table of costs or of other jobs has those too.
        """
        is_about_costs = self._line.under("costs") or any(
            label.has("estimate") for label in self._table.labels
        )
        has_both = self._table.loop_column is not None and self._cadence is not None
        return has_both and not is_about_costs and not self._is_keyed

    @property
    def may_declare(self) -> bool:
        """Whether it may declare loops, in a file that declares no loop in a plainer way."""
        if self._is_a_plan or self._is_keyed:
            return False
        is_timed = self._cadence is not None or self._shaped_cadence is not None
        is_named = self._table.name_column is not None or self._standard is not None
        return [is_named, is_timed, self._has_levels].count(True) >= 2

    def declarations(self, fields_by_line: dict[Line, list[Field]]) -> list[Declaration]:
        roles = self._roles()
        found = []
        for row in self._table.rows:
            written = row[self._name]
            declaration = Declaration(written, row.line)
            for field in fields_by_line.get(row.line, []):
                if field.form == Form.CELL and field.column != self._name:
                    field.role = roles.get(field.column, "")
                    declaration.fields.append(field)
            declaration.imply("key notes", " ".join(remarks(written)))
            found.append(declaration)
        _tell_apart(found)
        return found

    def _roles(self) -> dict[int, str]:
        roles = {}
        level, cadence = self._shaped_level, self._shaped_cadence
        if self._cadence is None:
            is_between = level == (self._name or 0) + 2 and self._table.name_column is None
            if cadence is None and level is not None and is_between:
                cadence = level - 1  # unreadable to us, which is then reported
            if cadence is not None and not self._table.labels[cadence].has("key command", "cap"):
                roles[cadence] = "key cadence"
        has_own_column = self._keyed("key level", "key phase", "key status") is not None
        if level is None or has_own_column:
            return roles
        if not self._table.labels[level].has("other key", "feature"):
            roles[level] = "key status"
        return roles

    @property
    def _has_levels(self) -> bool:
        if self._shaped_level is not None:
            return True
        for index, label in enumerate(self._table.labels):
            if is_key(label, "key level", "key phase", "key status") and index != self._name:
                cells = [row[index] for row in self._table.rows[:_ROWS_SAMPLED]]
                if any(names_a_level(self._line.lexicon.words(cell)) for cell in cells):
                    return True
        return False

    @property
    def _is_a_plan(self) -> bool:
        """Whether its rows are levels or weeks."""
        first = self._table.labels[0]
        is_staged = first.is_a("stage", "key level", "key phase")
        return is_staged and self._table.loop_column is None

    @property
    def _is_keyed(self) -> bool:
        """Whether its rows are the fields of one loop."""
        labels = [self._line.lexicon.label(row[0]) for row in self._table.rows[:_ROWS_SAMPLED]]
        return any(label.is_a("key cadence", "key level") for label in labels)

    def _keyed(self, *groups: str) -> int | None:
        for index, label in enumerate(self._table.labels):
            if is_key(label, *groups):
                return index
        return None

    def _first_column_of_words(self) -> int:
        is_numbered = self._mostly(lambda cell: cell.strip("#. ").isdigit()) == 0
        if is_numbered:
            return 1
        return 0

    def _mostly(self, test: Callable[[str], bool], *other_than: int | None) -> int | None:
        rows = self._table.rows[:_ROWS_SAMPLED]
        for column in range(min(len(self._table.labels), _ROWS_SAMPLED)):
            if rows and column not in other_than:
                hits = [row for row in rows if test(row[column])]
                if 2 * len(hits) >= len(rows):
                    return column
        return None

    def _is_level(self, cell: str) -> bool:
        return starts_with_level(self._line.lexicon.words(cell[:20]))

    def _is_period(self, cell: str) -> bool:
        """Tell whether a cell is a period.

        Token figures such as `2M` look like periods, but are written with a capital.
        """
        if self._cadence is not None or len(cell) >= 40 or re.search(r"\d ?[kKM]\b|\$", cell):
            return False
        return is_timed(cell, self._line.lexicon)


def _tell_apart(declarations: list[Declaration]) -> None:
    """Give longer names to loops that would share one.

    `Feed pull — dawn` and `Feed pull — dusk` are two loops.
    """
    counts = Counter(loop_id(declaration.name) for declaration in declarations)
    for declaration in declarations:
        # Rows for one loop's levels, or for a standard loop's tools, are still one loop.
        has_level = names_a_level(declaration.line.lexicon.words(declaration.written))
        is_a_variant = "(" in declaration.written and (has_level or declaration.is_standard)
        if counts[loop_id(declaration.name)] > 1 and not is_a_variant:
            declaration.name = long_name(declaration.written)
