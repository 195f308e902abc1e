"""Which branch a state file gives for each pull request."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.model.claims import Link
from loopstate.read.lexicon import vocabulary as words
from loopstate.read.syntax.document import Document
from loopstate.read.syntax.markdown import Line
from loopstate.read.values import targets


def links(document: Document, lines: list[Line]) -> Iterator[Link]:
    """Each pull request that is named together with one branch."""
    texts = [line.text for line in lines]
    for line in (line for line in lines if words.is_a(r"(head )?branch|head|分支", line.key)):
        if entry := line.parent or line.heading:
            texts.append(f"{entry.text} branch {words.plain(line.value)}")
    for table in document.tables:
        number, branch = (
            table.column(r"pr|pull request|pr number"),
            table.column(r"(head )?branch|分支"),
        )
        if number is not None and branch is not None:
            texts += [
                f"{targets.target(words.plain(row[number]))} branch {words.plain(row[branch])}"
                for row in table.rows
            ]
    for text in texts:
        if not re.search(r"(?i)[#＃]\d|pr.?\d|pull", text):
            continue
        found = dict.fromkeys([*targets.mentions(text).targets, *_beside_a_number(text)])
        numbers = [name for name in found if name.startswith("#")]
        branches = [name for name in found if name not in (*numbers, "main", "master")]
        if len(numbers) == 1 and branches:
            yield Link(numbers[0], branches[0])
        elif branches:  # several, side by side: "#1 (fix/a), #2 (fix/b)"
            yield from (
                Link(f"#{n}", targets.target(b))
                for n, b in re.findall(r"#(\d+) \(`?([\w./-]+)`?\)", text)
            )


def _beside_a_number(text: str) -> list[str]:
    """A lone word in backticks or brackets, on a line that starts with a pull request."""
    if not re.match(r"(?i)\W*(?:pr ?)?#\d", text):
        return []
    found = re.findall(
        r"`([\w./-]+)`|\(`?(\w+[/_-][\w./-]+|[\w./-]+(?=`? ?(?:→|->)))(?=[`) →]|->)", text
    )
    return [targets.target(quoted or bracketed) for quoted, bracketed in found][:1]
