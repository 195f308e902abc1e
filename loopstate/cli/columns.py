"""Sections and tables that fit the terminal. They do without rich, whose import is slow."""

from __future__ import annotations

import os
import re
import textwrap
from collections.abc import Sequence
from functools import cache
from unicodedata import east_asian_width

from loopstate.cli.colours import BOLD, DIM, styled
from loopstate.model.wording import printable

MAX_SECTION_LINES = 30
_NARROWEST = 30
_NARROW = 60
_USUAL = 80
_STDOUT = 1
_GAP = "  "
_GLUE = "\x00"  # stands for a space at which no line may break; `printable` text has none


@cache
def width() -> int:
    """Measure the terminal as `shutil` would, whose import loads three compressors."""
    columns = os.environ.get("COLUMNS", "")
    if columns.isdecimal() and int(columns):
        return max(_NARROWEST, int(columns))
    if os.isatty(_STDOUT):
        return max(_NARROWEST, os.get_terminal_size(_STDOUT).columns or _USUAL)
    return _USUAL


def cells(text: str) -> int:
    """Count the columns that a text takes."""
    if text.isascii():
        return len(text)
    return len(text) + sum(east_asian_width(each) in "WF" for each in text)


def wrapped(text: str, first: str = "", rest: str = "", style: str = "") -> list[str]:
    """Wrap a text to the terminal.

    `first` starts the first line, and `rest` the others. A `command` stays whole if it can.
    """
    room = width() - len(rest)
    text = printable(text)

    def glued(command: re.Match[str]) -> str:
        if len(command[0]) >= room:
            return command[0]
        return command[0].replace(" ", _GLUE)

    text = re.sub(r"`[^`]*`", glued, text)
    wrapper = textwrap.TextWrapper(width(), first, rest, break_on_hyphens=False)
    lines = [line.replace(_GLUE, " ") for line in wrapper.wrap(text)]
    if style:
        return [styled(line, style) for line in lines]
    return lines


def heading(title: str) -> list[str]:
    return ["", *wrapped(title, style=BOLD)]


def section(title: str, sentences: Sequence[str]) -> list[str]:
    """Return a heading and its sentences, or nothing if there are none."""
    if not sentences:
        return []
    lines = heading(title)
    for sentence in sentences[:MAX_SECTION_LINES]:
        lines += wrapped(sentence, "  ", "    ")
    return lines + rest_of(len(sentences))


def rest_of(count: int) -> list[str]:
    """Write the last line of a section that was too long to show."""
    if count <= MAX_SECTION_LINES:
        return []
    return wrapped(f"… and {count - MAX_SECTION_LINES:,} more; --json has all", "  ", "    ")


def table(names: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """Lay out a table.

    A row is a name and its figures. Columns that do not fit go on in a table below.
    """
    header = [list(names)]
    if len(_groups(_sizes([*header, *rows]))) > 1:
        header = _in_two_lines(names, _sizes(rows))
    sizes = _sizes([*header, *rows])
    lines: list[str] = []
    for group in _groups(sizes):
        if lines:
            lines.append("")
        titles = [_aligned(row, group, sizes) for row in header]
        lines += [styled(title, DIM) for title in titles if title]
        lines += [printable(_aligned(row, group, sizes)) for row in rows]
    return lines


def _sizes(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(cells, column)) for column in zip(*rows, strict=True)]


def _groups(sizes: list[int]) -> list[list[int]]:
    """List the columns of figures that each table takes, by number."""
    groups: list[list[int]] = []
    room = 0
    for column in range(1, len(sizes)):
        needed = len(_GAP) + sizes[column]
        if needed > room:
            groups.append([])
            room = width() - len(_margin()) - sizes[0]
        groups[-1].append(column)
        room -= needed
    return groups


def _in_two_lines(names: Sequence[str], sizes: list[int]) -> list[list[str]]:
    """Lay the columns' names out in two lines. A name is broken if it is wider than its figures."""
    upper = []
    lower = []
    for name, size in zip(names, sizes, strict=True):
        start, _, end = name.rpartition(" ")
        if len(name) <= size:
            start, end = "", name
        upper.append(start)
        lower.append(end)
    return [upper, lower]


def _margin() -> str:
    """Give a table's indent. A narrow terminal has no room to indent a table."""
    if width() < _NARROW:
        return ""
    return _GAP


def _aligned(row: Sequence[str], group: list[int], sizes: list[int]) -> str:
    line = _margin() + row[0] + " " * (sizes[0] - cells(row[0]))
    for column in group:
        line += _GAP + " " * (sizes[column] - cells(row[column])) + row[column]
    return line.rstrip()
