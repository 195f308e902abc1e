"""Tables, read leniently: a ragged row or a missing rule must not make a cap vanish."""

from __future__ import annotations

from functools import cached_property

from loopstate.model.places import Edit, Place, Problem
from loopstate.read.lexicon.words import Words
from loopstate.read.syntax.cells import cells, is_delimiter
from loopstate.read.syntax.lines import Line

# A ragged row matters only in a table that something is read from.
_READ_COLUMNS = ("loop", "key cadence", "tokens", "runs", "acting on", "attempts")


class Row:
    def __init__(self, line: Line) -> None:
        self.line = line
        self.cells = cells(line.text)
        line.in_table = True

    def __getitem__(self, column: int | None) -> str:
        if column is None or column >= len(self.cells):
            return ""
        return self.cells[column]

    @property
    def filled(self) -> int:
        return len([cell for cell in self.cells if cell])


class Table:
    def __init__(self, header: Row) -> None:
        self.header = header
        self.rows: list[Row] = []
        self.ruled = False

    @cached_property
    def labels(self) -> list[Words]:
        return [self.header.line.lexicon.label(cell) for cell in self.header.cells]

    def column(self, *groups: str) -> int | None:
        """Find the first column whose header is a phrase of the most preferred group."""
        for group in groups:
            for index, label in enumerate(self.labels):
                if label.is_a(group):
                    return index
        return None

    @property
    def loop_column(self) -> int | None:
        """The column that names the loops: `Loop`, `Pattern`, `Loop ID`, `Loop / workflow`."""
        for index, label in enumerate(self.labels):
            is_about_loops = label.without("job").has("loop")
            if is_about_loops and label.made_of("loop", "name", "job", "filler"):
                return index
        return None

    @property
    def name_column(self) -> int | None:
        if self.loop_column is not None:
            return self.loop_column
        return self.column("job")

    def add(self, row: Row) -> None:
        header_is_a_title = not self.rows and self.header.filled <= 1 < row.filled
        if header_is_a_title:
            self.header = row
        elif row.filled:
            self.rows.append(row)


def find_tables(lines: list[Line]) -> list[Table]:
    tables: list[Table] = []
    table = None
    for index, line in enumerate(lines):
        is_piped = line.text.startswith(("|", "｜"))
        if line.is_code or line.is_heading or not (is_piped or "|" in line.text):
            table = None
            continue
        if is_delimiter(line.text):
            line.in_table = True
            if table:
                table.ruled = True
            continue
        is_adjacent = index > 0 and lines[index - 1].number == line.number - 1
        is_above_rule = index + 1 < len(lines) and is_delimiter(lines[index + 1].text)
        is_header = is_above_rule and not (table and table.rows and is_adjacent)
        if table and not is_header and (is_piped or is_adjacent):
            table.add(Row(line))
        elif is_header or is_piped:
            table = Table(Row(line))
            tables.append(table)
    return tables


def faults(table: Table, path: str) -> list[Problem]:
    width = len(table.header.cells)
    found = []
    if table.rows and not table.ruled:
        place = Place(path, table.header.line.number)
        rule = Edit("", "|" + "---|" * width)
        message = "the header has no |---| row under it"
        found.append(Problem("broken-table", place, message, fix=rule))
    ragged = [row for row in table.rows if len(row.cells) != width]
    if ragged and any(label.has(*_READ_COLUMNS) for label in table.labels):
        for row in ragged:
            message = f"this row has {len(row.cells)} cells, but its header has {width}"
            found.append(Problem("broken-table", Place(path, row.line.number), message))
    return found
