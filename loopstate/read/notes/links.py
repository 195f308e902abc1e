"""Which branch a state file gives for each pull request."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.model.claims import Link, is_number
from loopstate.model.statements import Statement
from loopstate.read.page import Page
from loopstate.read.syntax.inline import plain
from loopstate.read.syntax.lines import Line
from loopstate.read.values import targets

_NAMES_A_NUMBER = r"(?i)[#＃]\d|pr.?\d|pull"
_QUOTED_OR_BRACKETED = r"`([\w./-]+)`|\(`?(\w++[/_-][\w./-]+|[\w./-]+(?=`? ?(?:→|->)))(?=[`) →]|->)"


def links(page: Page) -> Iterator[Statement]:
    """Yield each pull request that is named together with one branch."""
    for text, line in _texts(page):
        if re.search(_NAMES_A_NUMBER, text):
            for link in _links_in(text):
                yield page.says("link", link, line)


def _texts(page: Page) -> Iterator[tuple[str, Line]]:
    for line in page.lines:
        if line.checked:
            continue
        yield line.text, line
        entry = line.parent or line.heading
        if entry and line.key.is_a("key branch"):
            yield f"{entry.text[:500]} branch {plain(line.value)}", line
    for table in page.document.tables:
        number, branch = table.column("key pull request"), table.column("key branch")
        if number is None or branch is None:
            continue
        for row in table.rows:
            yield f"{targets.target(plain(row[number]))} branch {plain(row[branch])}", row.line


def _links_in(text: str) -> list[Link]:
    names = dict.fromkeys([*targets.mentions(text).targets, *_beside_a_number(text)])
    numbers = [name for name in names if is_number(name)]
    branches = [name for name in names if not is_number(name) and name not in ("main", "master")]
    if not branches:
        return []
    if len({number.rpartition("#")[2] for number in numbers}) == 1:  # as in [#1](its URL)
        return [Link(number, branches[0]) for number in numbers]
    side_by_side = re.findall(r"#(\d+) \(`?([\w./-]+)`?\)", text)  # "#1 (fix/a), #2 (fix/b)"
    return [Link(f"#{number}", targets.target(branch)) for number, branch in side_by_side]


def _beside_a_number(text: str) -> list[str]:
    """Find a lone word in backticks or brackets, on a line that starts with a pull request."""
    if not re.match(r"(?i)\W*(?:pr ?)?#\d", text):
        return []
    word = re.search(_QUOTED_OR_BRACKETED, text)
    name = ""
    if word:
        name = targets.target(word[1] or word[2])
    if name:
        return [name]
    return []
