"""The rich adapter, for reports. Users' text is never markup here."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from loopstate.model.wording import printable

STYLES = {"run": "green", "skip": "yellow", "defer": "cyan", "error": "red", "warning": "yellow"}


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def text(words: str, style: str = "") -> Text:
    return Text(printable(words), STYLES.get(style, style))


def table(
    columns: Sequence[str], rows: Iterable[Sequence[str | Text]], right: Iterable[int] = ()
) -> Table:
    """Empty column names make a table without a header."""
    result = Table(
        box=None, pad_edge=False, padding=(0, 1), header_style="dim", show_header=any(columns)
    )
    for index, column in enumerate(columns):
        result.add_column(column, justify="right" if index in right else "left", overflow="fold")
    for row in rows:
        result.add_row(*(cell if isinstance(cell, Text) else text(cell) for cell in row))
    return result


def section(out: Console, title: str, lines: Sequence[str], limit: int = 30) -> None:
    if lines:
        out.print(text(f"\n{title}", "bold"))
        more = [f"… and {len(lines) - limit:,} more; --json has all"] * (len(lines) > limit)
        for line in (*lines[:limit], *more):
            for index, part in enumerate(text(line).wrap(out, out.width - 4)):
                out.print(Text("    " if index else "  ") + part, no_wrap=True)
