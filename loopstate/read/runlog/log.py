"""Read the run log in time that hardly depends on its length.

A summary of the log is a fold over its blocks. Its state at the last whole block is cached with a
hash of the bytes before that point, so after an append only the tail is parsed, and after any
other edit the summary is made again. Hashing runs at memory speed; no timestamp is trusted.
"""

from __future__ import annotations

import os
from datetime import tzinfo
from functools import partial
from itertools import islice

from xxhash import xxh3_128

from loopstate.model import clock
from loopstate.model.errors import LoopstateError
from loopstate.model.history import History
from loopstate.model.places import Problem
from loopstate.model.policy import Policy
from loopstate.model.record import Record, decode, encode
from loopstate.model.runs import Run
from loopstate.read.cache import Cache
from loopstate.read.known_zone import zone_near
from loopstate.read.runlog.entry import EntryReader
from loopstate.read.runlog.scanner import MAX_ENTRY, Position, Scanner
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from io import BufferedReader
    from typing import TypeVar

    State = TypeVar("State")

BLOCK = 1 << 15
_SHORT_TAIL = 1 << 11
MAX_PROBLEMS = 200
HISTORY_DAYS = 35  # far enough back for a monthly loop's last run


def _whole_lines_of_a_long_tail(tail: bytes) -> tuple[bytes, bool]:
    """The last block is parsed on every call, so a decision's fold keeps it short."""
    end = tail.rfind(b"\n") + 1
    if end < _SHORT_TAIL:
        return tail, True
    return tail[:end], False


def first_problems(known: list[Problem], new: list[Problem]) -> list[Problem]:
    return sorted(known + new, key=lambda p: not p.blocks)[:MAX_PROBLEMS] if new else known


class Block(Record):
    oldest: float
    newest: float
    position: str  # an encoded Position, which is decoded only if the block is read

    def reaches_into(self, start: float, end: float) -> bool:
        return self.newest >= start and self.oldest < end


class NewestRun(Record):
    at: float
    line: int


class Index(Record):
    """Where the log's blocks start, and the times in each, so that a period can be read alone."""

    blocks: list[Block] = []
    loops: dict[str, NewestRun] = {}  # by every name in the log
    problems: list[Problem] = []

    def add(self, runs: list[Run], problems: list[Problem], position: str) -> None:
        self.problems = first_problems(self.problems, problems)
        if runs:
            oldest = min(run.at for run in runs)
            self.blocks.append(Block(oldest, max(run.end for run in runs), position))
        for run in runs:
            if not run.started:
                continue
            newest = self.loops.get(run.loop)
            if newest is None:
                self.loops[run.loop] = NewestRun(run.at, run.line)
            elif run.at >= newest.at:
                newest.at, newest.line = run.at, run.line


class Log:
    progress: Callable[[int], None] | None = None  # told how many bytes have been read

    def __init__(self, root: str, name: str, policy: Policy, cache: Cache) -> None:
        self.path, self.name = f"{root}/{name}", name
        self._policy, self._cache, self._entries = policy, cache, EntryReader(policy)
        self._index: Index | None = None
        self._key = repr((policy.timezone, policy.aliases, list(policy.loops)))

    def index(self) -> Index:
        self._index = self._index or self.fold("index", "", Index, Index.add)
        return self._index

    def history(self, now: float) -> History:
        policy = self._policy
        zone = self.zone_near(now)
        start, end = clock.day_start(now, zone), clock.day_start(now, zone, days_later=1)
        keep = max(History.keep, 2 * policy.max_failures, 2 * policy.max_like_failures)
        empty = History(start, end, start - max(clock.DAY, policy.branch_cooldown), keep)
        since = start - HISTORY_DAYS * clock.DAY

        def add(history: History, runs: list[Run], problems: list[Problem], _: str) -> None:
            for problem in problems:
                if problem.blocks:
                    history.damage = history.damage or problem
            for run in runs:
                if run.at >= since:
                    history.add(run)

        return self.fold("history", encode(empty), lambda: empty, add, since)

    def zone_near(self, now: float) -> tzinfo:
        return zone_near(self._policy.timezone, now, self._cache)

    def parse(self, data: bytes) -> list[Run]:
        """The runs in some other text of this log."""
        return Scanner(self.name, self._entries, Position()).scan(data, last=True)[0]

    def line(self, number: int) -> bytes:
        try:
            starts = (decode(block.position) for block in reversed(self.index().blocks))
            position = next((each for each in starts if each.line < number), Position())
            with self._open() as file:
                file.seek(position.offset)
                return next(islice(file, number - position.line - 1, None), b"").rstrip()
        except LoopstateError:
            return b""

    def between(self, start: float, end: float) -> Iterator[list[Run]]:
        """The runs that began in a period, a block at a time, in the file's order."""
        for block in self.index().blocks:
            if block.reaches_into(start, end):
                yield [run for run in self._runs_at(block.position) if start <= run.at < end]

    def newest_first(
        self, start: float, end: float
    ) -> Iterator[tuple[float, Callable[[], list[Run]]]]:
        """Each block that reaches into a period: its newest time, and how to read it."""
        for block in sorted(self.index().blocks, key=lambda block: -block.newest):
            if block.reaches_into(start, end):
                yield block.newest, partial(self._runs_at, block.position)

    def _runs_at(self, position: str) -> list[Run]:
        scanner = Scanner(self.name, self._entries, decode(position))
        with self._open() as file:
            return scanner.scan(*self._block(file, scanner.position))[0]

    def fold(
        self,
        name: str,
        key: str,
        initial: Callable[[], State],
        add: Callable[[State, list[Run], list[Problem], str], None],
        since: float | None = None,
    ) -> State:
        """`add` sees each block's entries. Blocks wholly before `since` may be left out."""
        name, key = f"{self.name} {name}", self._key + key
        with self._open() as file:
            cached: tuple[State, Position, str] | None = self._cache.load(name, key)
            state, position, hasher = self._resume(file, cached, initial)
            scanner, saved = Scanner(self.name, self._entries, position), position.offset
            while True:
                before = encode(position)
                block, last = self._block(file, position)
                if last and since is not None:
                    block, last = _whole_lines_of_a_long_tail(block)
                if last and position.offset > saved:
                    self._cache.save(name, key, [state, position, hasher.hexdigest()])
                if last or since is None or not scanner.skip(block, since):
                    add(state, *scanner.scan(block, last), before)
                if last:
                    return state
                hasher.update(block)
                if self.progress:
                    self.progress(position.offset)

    def _resume(
        self,
        file: BufferedReader,
        cached: tuple[State, Position, str] | None,
        initial: Callable[[], State],
    ) -> tuple[State, Position, xxh3_128]:
        if cached:
            state, position, known = cached
            hasher, left, buffer = xxh3_128(), position.offset, memoryview(bytearray(1 << 17))
            while left and (size := file.readinto(buffer[:left])):
                hasher.update(buffer[:size])
                left -= size
            if hasher.hexdigest() == known:
                return state, position, hasher
        return initial(), Position(), xxh3_128()

    def _open(self) -> BufferedReader:
        try:
            return open(self.path if os.path.lexists(self.path) else os.devnull, "rb")
        except OSError as error:
            raise LoopstateError(
                f"{self.name}:1: cannot open the log: {error.strerror}; make it a readable file"
            ) from None

    def _block(self, file: BufferedReader, position: Position) -> tuple[bytes, bool]:
        """The whole lines that come next, and whether they are the last."""
        file.seek(position.offset)
        block = file.read(BLOCK)
        rest = file.readline(8 * MAX_ENTRY) if len(block) == BLOCK else b""
        if len(rest) == 8 * MAX_ENTRY:
            raise LoopstateError(
                f"{self.name}:{position.line + block.count(10) + 1}: "
                "the line is over 8 MiB; delete it"
            )
        return block + rest, not rest.endswith(b"\n")
