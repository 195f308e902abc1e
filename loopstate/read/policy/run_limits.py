"""How many files one run may change, and how long it may take, in prose."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.model.clock import MINUTE
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.statements import Statement
from loopstate.read.lexicon.words import Words
from loopstate.read.page import Page
from loopstate.read.values.figures import Figure, figures_in, in_digits, with_per

_SMALL_WORDS = (
    "cap", "cap detail", "more than", "forbid", "filler", "manner", "may", "require", "loop",
    "each", "per run", "execute", "key value",
)  # fmt: skip


def files(page: Page) -> Iterator[Statement]:
    """Read `Max files per run: 5`, and "Change at most 5 files"."""
    for statement, figure, words in _limits(page, "max_files", "files"):
        if figure.value and words.made_of("files", "edit", "one change", *_SMALL_WORDS):
            yield statement.but(value=figure.value)


def timeouts(page: Page) -> Iterator[Statement]:
    """Read `Timeout: 30m`, and "Each run may take at most 30 minutes"."""
    for statement, figure, words in _limits(page, "timeout", "timeout", "run time"):
        is_plain = words.made_of("timeout", "run time", "span", *_SMALL_WORDS)
        if is_plain and (figure.seconds or 0) >= MINUTE:  # a shorter one is a request's
            yield statement.but(value=figure.seconds, loop=statement.loop or EVERY_LOOP)


def _limits(page: Page, key: str, *cues: str) -> Iterator[tuple[Statement, Figure, Words]]:
    """Yield each clause that sets a limit with one figure, and its words but for that figure."""
    for piece in page.pieces if page.document.mentions(*cues) else []:
        line, lexicon = piece.line, piece.line.lexicon
        loop = page.subjects.of(line)
        label = piece.column  # which is for the row's loop
        if piece.row and not (loop and lexicon.words(label).has(*cues)):
            label = f"{label} {piece.row[0]}"
        if not lexicon.words(f"{label} {piece.text}").has(*cues) or line.is_code:
            continue
        titles = [each.label for each in piece.line.above[:1] if not loop]
        is_general = all(each.has("cap", "rules", "title", "scope", *cues) for each in titles)
        for clause in re.split(r"[;；。]|\. |, (?=time)", in_digits(piece.text, lexicon)):
            text = re.sub(r"\d[\w.]*", "", with_per(f"{label} {clause}"))
            label = "" if loop else label  # in `Cadence: 6h, timeout 30m`, it is the first clause's
            named, words = page.subjects.take_name(lexicon.words(text))
            figures = figures_in(clause, lexicon)
            forbids_more = words.has("forbid") and words.has("more than")
            is_a_limit = words.has(*cues) and (forbids_more or words.has("cap", "timeout"))
            is_for_a_run = is_general or named or words.has("per run", "edit", "loop")
            if len(figures) == 1 and is_a_limit and is_for_a_run and not piece.is_narrowed:
                yield page.says(key, None, line, named or loop), figures[0], words
