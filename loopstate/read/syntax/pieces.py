"""A page's text in pieces that stand by themselves: a wrapped line, or one cell of a table."""

from __future__ import annotations

from loopstate.read.syntax.lines import Line
from loopstate.read.syntax.tables import Table

_WIDEST = 20  # columns that a cell is compared with


class TextPiece:
    def __init__(self, lines: list[Line], texts: list[str]) -> None:
        self.line = lines[0]
        self.lines = lines
        self.texts = texts  # one for each line
        self.text = " ".join(texts)
        self.column = ""  # of a cell: its header
        self.header: list[str] = []  # of a cell: all of its table's
        self.row: list[str] = []  # of a cell: the other cells beside it

    @property
    def is_narrowed(self) -> bool:
        """Whether a line above says that it is only for a role, an occasion or a merge."""
        return any(each.label.has("role", "occasion", "merge") for each in self.line.above)


def pieces_of(lines: list[Line], tables: list[Table]) -> list[TextPiece]:
    """Cut some lines into pieces, in the file's order."""
    found = []
    present = set(lines)
    for line in lines:
        if not (line.in_table or (line.is_wrapped and line.previous in present)):
            wrapped = [each for each in line.wrapped_lines if each in present]
            found.append(TextPiece(wrapped, [each.text for each in wrapped]))
    for table in tables:
        for row in (table.header, *table.rows):
            for index, cell in enumerate(row.cells if row.line in present else []):
                piece = TextPiece([row.line], [cell])
                piece.column = table.header[index] if row is not table.header else ""
                piece.header = table.header.cells[:_WIDEST]
                piece.row = (row.cells[:index] + row.cells[index + 1 :])[:_WIDEST]
                found.append(piece)
    return sorted(found, key=lambda piece: piece.line.number)
