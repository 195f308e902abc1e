"""The rich adapter, for reports. Users' text is never markup here."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from loopstate.model.terms import Severity, Verdict
from loopstate.model.wording import printable

STYLES: dict[str, str] = {
    Verdict.RUN: "green",
    Verdict.SKIP: "yellow",
    Verdict.DEFER: "cyan",
    Severity.ERROR: "red",
    Severity.WARNING: "yellow",
}


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def text(words: str, style: str = "") -> Text:
    """Make styled text. The style is one of rich's, or a key of STYLES."""
    return Text(printable(words), STYLES.get(style, style))


def table(
    columns: Sequence[str], rows: Iterable[Sequence[str | Text]], right: Container[str] = ()
) -> Table:
    """Make a table.

    `right` names the columns to align right. Empty names make a table without a header.
    """
    result = Table(
        box=None, pad_edge=False, padding=(0, 1), header_style="dim", show_header=any(columns)
    )
    for column in columns:
        if column in right:
            result.add_column(column, justify="right", overflow="fold")
        else:
            result.add_column(column, justify="left", overflow="fold")
    for row in rows:
        result.add_row(*map(_as_text, row))
    return result


def _as_text(cell: str | Text) -> Text:
    if isinstance(cell, Text):
        return cell
    return text(cell)
