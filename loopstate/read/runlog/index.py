"""What each block of the log holds, so that a question reads only the blocks that answer it.

Nothing here depends on the day, so one cached index serves until the log is edited.
"""

from __future__ import annotations

import sys
from operator import attrgetter

from loopstate.model.places import Problem
from loopstate.model.record import Record
from loopstate.model.runs import Run
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

MAX_PROBLEMS = 200
_SURROGATES = range(0xD800, 0xE000)  # JSON would fuse two of them into one character


def first_problems(known: list[Problem], new: list[Problem]) -> list[Problem]:
    if not new:
        return known
    return sorted(known + new, key=lambda problem: not problem.blocks)[:MAX_PROBLEMS]


class Outline(Record):
    """A summary of one block's entries."""

    oldest: float
    newest: float  # none of them ends later
    letters: str  # the series of each in turn
    may_have_targets: bool
    is_plain: bool  # each line is blank, or is one entry that can be read alone


class Block:
    """An outline, and where its block is. A long log has thousands, so it is no slow Record."""

    def __init__(
        self,
        oldest: float,
        newest: float,
        letters: str,
        may_have_targets: bool,
        is_plain: bool,
        position: str,
        size: int,
    ) -> None:
        self.oldest = oldest
        self.newest = newest
        self.letters = letters
        self.may_have_targets = may_have_targets
        self.is_plain = is_plain
        self.position = position  # an encoded Position, which is decoded only if the block is read
        self.size = size


class Index(Record):
    """The outlines of a log's blocks.

    A series is a loop's gated runs, or its other runs, or its refusals. Each has a letter.
    """

    rows: list[list[Any]] = []  # each block's fields
    letters: dict[str, str] = {}  # by series
    problems: list[Problem] = []
    last_position: str = ""  # of the block that ends the log, once it has been read

    def blocks(self, start: float = 0, end: float = float("inf")) -> list[Block]:
        """List the blocks that reach into a period, in the file's order."""
        return [Block(*row) for row in self.rows if row[1] >= start and row[0] < end]

    def add(self, outline: Outline, position: str, size: int) -> None:
        block = Block(**vars(outline), position=position, size=size)
        self.rows.append(list(vars(block).values()))

    def outline(self, runs: list[Run], is_plain: bool) -> Outline:
        times = [run.at for run in runs]
        return Outline(
            oldest=min(times),
            newest=max(times) + max([run.duration or 0 for run in runs]),
            letters=self._letters_of(runs),
            may_have_targets=any(map(attrgetter("targets"), runs)),
            is_plain=is_plain,
        )

    def _letters_of(self, runs: list[Run]) -> str:
        """Spell the runs as the letters of their series.

        Most runs are of a sort that came before, which is quicker to tell than their series.
        """
        by_sort: dict[tuple[str, str, bool], str] = {}
        letters = []
        for run in runs:
            sort = (run.loop, run.outcome, run.lease is None)
            letter = by_sort.get(sort)
            if not letter:
                letter = by_sort[sort] = self.letter_of(run)
            letters.append(letter)
        return "".join(letters)

    def letter_of(self, run: Run) -> str:
        if not run.started:
            series = f"refused {run.loop}"
        elif run.lease is None:
            series = f"ungated {run.loop}"
        else:
            series = f"gated {run.loop}"
        if series not in self.letters:
            self.letters[series] = _letter(len(self.letters))
        return self.letters[series]

    def letters_of_runs(self, loop: str | None = None) -> set[str]:
        """Return the letters of one loop's runs or, with no name, of everyone's."""
        if loop is None:
            series = [each for each in self.letters if not each.startswith("refused ")]
        else:
            series = [f"ungated {loop}", f"gated {loop}"]
        return {self.letters[each] for each in series if each in self.letters}


def _letter(number: int) -> str:
    code = ord("A") + number
    if code >= _SURROGATES.start:
        code += len(_SURROGATES)
    return chr(min(code, sys.maxunicode))
