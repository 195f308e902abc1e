"""The log while it is open, so that one question sees one file, whatever replaces it meanwhile."""

from __future__ import annotations

import math
import os
from operator import attrgetter

from loopstate.model.history import History
from loopstate.model.places import Problem
from loopstate.model.record import decode, encode
from loopstate.model.runs import Run
from loopstate.read.cache import digest
from loopstate.read.runlog.cursor import BLOCK, Position
from loopstate.read.runlog.entry import EntryReader
from loopstate.read.runlog.index import Block, Index, first_problems
from loopstate.read.runlog.scanner import Scanner
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator
    from io import BufferedReader

    from loopstate.read.runlog.skim import Skimmer

_WORTH_SKIMMING = 1 << 20  # bytes that are still to be indexed
_BLOCKS_KEPT = 4

_LINES_PER_RUN = 2  # a late result is a second line


class OpenLog:
    def __init__(self, name: str, file: BufferedReader, entries: EntryReader, index: Index) -> None:
        self.index = index
        self._name = name
        self._file = file
        self._size = os.fstat(file.fileno()).st_size
        self._entries = entries
        self._skimmer: Skimmer | None = None
        self._parsed: dict[str, list[Run]] = {}  # the blocks that were read last, by position

    def skim_into_index(self, scanner: Scanner, data: bytes) -> bool:
        """Take in the block at which the scanner stands, if that can be done without its runs."""
        if not self._skimmer:
            if self._size - scanner.position.offset <= _WORTH_SKIMMING:
                return False
            from loopstate.read.runlog.skim import Skimmer

            self._skimmer = Skimmer(self._entries, self.index)
        position = encode(scanner.position)
        outline = scanner.skim(data, self._skimmer.outline)
        if outline:
            self.index.add(outline, position, len(data))
        return outline is not None

    def scan_into_index(
        self, scanner: Scanner, data: bytes, last: bool
    ) -> tuple[list[Run], list[Problem]]:
        """Take in the block at which the scanner stands, and return what it holds."""
        index = self.index
        position = encode(scanner.position)
        if last:
            index.last_position = position
        runs, problems = scanner.scan(data, last)
        index.problems = first_problems(index.problems, problems)
        if runs:
            index.add(index.outline(runs, scanner.was_plain), position, len(data))
        if self._size - scanner.position.offset < _BLOCKS_KEPT * BLOCK:
            self._keep(position, runs)
        return runs, problems

    def between(self, start: float, end: float) -> Iterator[list[Run]]:
        for block in self.index.blocks(start, end):
            yield [run for run in self.runs_in(block) if start <= run.at < end]

    def newest(
        self, count: int, letters: set[str], start: float = 0, end: float = math.inf
    ) -> list[Run]:
        """List each of these series' last runs that began in a period, in the file's order."""
        if not letters:
            return []
        found: dict[str, list[Run]] = {letter: [] for letter in letters}
        for block in sorted(self.index.blocks(start, end), key=attrgetter("newest"), reverse=True):
            wanted = set()
            for letter in letters.intersection(block.letters):
                if len(found[letter]) < count or found[letter][0].at <= block.newest:
                    wanted.add(letter)
            if not wanted:
                continue
            for letter, run in self._runs_of_series(block, wanted):
                if start <= run.at < end:
                    found[letter].append(run)
            for letter in wanted:
                found[letter] = sorted(found[letter], key=attrgetter("at", "line"))[-count:]
        runs = [run for letter in sorted(found) for run in found[letter]]
        return sorted(runs, key=attrgetter("line"))

    def digest_of(self, start: float, end: float) -> str:
        """Digest the bytes of the blocks that reach into a period."""
        return digest(
            " ".join(digest(self._read(each)[1]) for each in self.index.blocks(start, end))
        )

    def runs_in(self, block: Block) -> list[Run]:
        if block.position not in self._parsed:
            scanner, data = self._read(block)
            is_last = block.position == self.index.last_position
            self._keep(block.position, scanner.scan(data, is_last)[0])
        return self._parsed[block.position]

    def _runs_of_series(self, block: Block, letters: set[str]) -> list[tuple[str, Run]]:
        runs = self._picked(block, letters) or self.runs_in(block)
        lettered = [(self.index.letter_of(run), run) for run in runs]
        return [(letter, run) for letter, run in lettered if letter in letters]

    def _picked(self, block: Block, letters: set[str]) -> list[Run]:
        """Pick some series' runs out of a block.

        A rare loop's newest runs lie in many blocks, so only their own lines are parsed.
        """
        if not block.is_plain or block.position in self._parsed:
            return []
        scanner, data = self._read(block)
        try:
            return scanner.pick(data, [letter in letters for letter in block.letters])
        except (ValueError, RecursionError):  # the file is being rewritten in place
            return []

    def _read(self, block: Block) -> tuple[Scanner, bytes]:
        position: Position = decode(block.position)
        self._file.seek(position.offset)
        return Scanner(self._name, self._entries, position), self._file.read(block.size)

    def _keep(self, position: str, runs: list[Run]) -> None:
        self._parsed[position] = runs
        if len(self._parsed) > _BLOCKS_KEPT:
            del self._parsed[next(iter(self._parsed))]


def fill_history(history: History, log: OpenLog) -> None:
    """Add all of the day's entries and, of the 35 days before it, each loop's newest few.

    So a new day costs a few blocks, however many entries those days have.
    """
    start = _first_time_that_counts(history, log)
    every_series = set(log.index.letters.values())
    for run in log.newest(_LINES_PER_RUN * history.keep, every_series, history.horizon, start):
        history.add(run)
    for runs in log.between(start, math.inf):
        for run in runs:
            history.add(run)
    history.note_damage(log.index.problems)


def _first_time_that_counts(history: History, log: OpenLog) -> float:
    """Find the time from which each entry counts.

    It is midnight, or the first attempt that a decision must see.
    """
    start = history.day_start
    for block in log.index.blocks(history.attempts_since, start):
        if block.may_have_targets and block.oldest < start:
            for run in log.runs_in(block):
                if run.targets and run.end >= history.attempts_since and run.at >= history.horizon:
                    start = min(start, run.at)
    return start
