"""Tables, read leniently: a ragged row or a missing rule must not make a cap vanish."""

from __future__ import annotations

from loopstate.model.places import Edit, Place, Problem
from loopstate.read.lexicon import vocabulary as words
from loopstate.read.syntax.cells import cells, is_delimiter
from loopstate.read.syntax.markdown import CODE, HEADING, Line


class Row:
    def __init__(self, line: Line) -> None:
        self.line, self.cells = line, cells(line.text)

    def __getitem__(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


class Table:
    def __init__(self, header: Row) -> None:
        self.header = header
        self.rows: list[Row] = []
        self.ruled = False

    @property
    def labels(self) -> list[str]:
        return [words.label(cell) for cell in self.header.cells]

    def column(self, *patterns: str) -> int | None:
        """The first column that the most preferred pattern names."""
        labels = self.labels
        hits = (i for p in patterns for i, text in enumerate(labels) if words.is_a(p, text))
        return next(hits, None)


def find_tables(lines: list[Line], path: str) -> tuple[list[Table], list[Problem]]:
    tables: list[Table] = []
    table, previous = None, 0
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        piped = line.text.startswith(("|", "｜"))
        if line.kind in (CODE, HEADING) or not (piped or "|" in line.text):
            table = None
        elif is_delimiter(line.text):
            if table:
                table.ruled = True
        elif (
            following
            and is_delimiter(following.text)
            and not (table and line.number == previous + 1 and table.rows)
        ):
            tables.append(table := Table(Row(line)))
        elif table and (piped or line.number == previous + 1):
            row = Row(line)
            if not table.rows and sum(map(bool, table.header.cells)) <= 1 < sum(
                map(bool, row.cells)
            ):
                table.header = row  # the first row was a title
            elif any(row.cells):
                table.rows.append(row)
        elif piped:
            tables.append(table := Table(Row(line)))
        previous = line.number
    return tables, [problem for table in tables for problem in _faults(table, path)]


def _faults(table: Table, path: str) -> list[Problem]:
    width, faults = len(table.header.cells), []
    if table.rows and not table.ruled:
        place, rule = Place(path, table.header.line.number), Edit("", "|" + "---|" * width)
        faults.append(
            Problem("broken-table", place, "the header has no |---| row under it", fix=rule)
        )
    for row in table.rows:
        if len(row.cells) != width:
            message = f"this row has {len(row.cells)} cells, but its header has {width}"
            faults.append(Problem("broken-table", Place(path, row.line.number), message))
    return faults
