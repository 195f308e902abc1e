"""Read the run log in time that hardly depends on its length.

A summary of the log is a fold over its blocks, whose state at the last whole block is cached.
The index is one such summary, and most questions are answered through it.
"""

from __future__ import annotations

import os
from datetime import tzinfo
from functools import partial
from itertools import islice
from operator import attrgetter

from loopstate.model import clock
from loopstate.model.errors import LoopstateError
from loopstate.model.history import History
from loopstate.model.policy import Policy
from loopstate.model.record import decode, encode
from loopstate.model.runs import Run
from loopstate.read.cache import Cache
from loopstate.read.known_zone import zone_near
from loopstate.read.runlog.cursor import Checkpoint, Cursor
from loopstate.read.runlog.entry import EntryReader
from loopstate.read.runlog.scanner import Position, Scanner
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from io import BufferedReader
    from typing import Any, TypeVar

    from loopstate.read.runlog.index import Index
    from loopstate.read.runlog.open_log import OpenLog

    State = TypeVar("State")

_SHORT_TAIL = 1 << 11  # bytes; to parse fewer again is quicker than to save their summary


class Log:
    progress: Callable[[int], None] | None = None  # told how many bytes have been read

    def __init__(self, root: str, name: str, policy: Policy, cache: Cache) -> None:
        self.path = f"{root}/{name}"
        self.name = name
        self._policy = policy
        self._cache = cache
        self._entries = EntryReader(policy)
        self._key = repr((policy.timezone, policy.aliases, list(policy.loops)))
        self._index: Index | None = None
        self._indexed_version: tuple[int, ...] = ()  # of the file

    def index(self) -> Index:
        with self._open() as file:
            return self._indexed(file).index

    def history(self, now: float) -> History:
        policy = self._policy
        zone = self.zone_near(now)
        start, end = clock.day_start(now, zone), clock.day_start(now, zone, days_later=1)
        keep = max(History.keep, 2 * policy.max_failures, 2 * policy.max_like_failures)
        empty = History(start, end, start - max(clock.DAY, policy.branch_cooldown), keep)
        with self._open() as file:
            return self._known_history(file, empty) or self._new_history(file, empty)

    def _known_history(self, file: BufferedReader, empty: History) -> History | None:
        """From an earlier call of the same day, with what the log has gained since."""
        key = encode(empty)
        cached, checkpoint = self._load("history", key)
        if not checkpoint:
            return None
        history: History = cached
        # Starting afresh now and then keeps the index up to date for tomorrow's first call.
        cursor = Cursor(self.name, file)
        if cursor.has_a_new_block_since(checkpoint) or not cursor.resume(checkpoint):
            return None
        tail, last = cursor.next_block()
        scanner = self._scanner(cursor.position)
        runs, problems = scanner.scan(tail, last)
        # An entry of an earlier day changes which of the older entries count.
        if not last or any(history.horizon <= run.at < history.day_start for run in runs):
            return None
        for run in runs:
            if run.at >= history.day_start:
                history.add(run)
        history.note_damage(problems)
        if len(tail) >= _SHORT_TAIL and scanner.ended_cleanly:
            cursor.passed(tail)
            self._save("history", key, history, cursor.checkpoint())
        return history

    def _new_history(self, file: BufferedReader, history: History) -> History:
        from loopstate.read.runlog import recent

        key = encode(history)
        log, end = self._index_anew(file)
        recent.fill(history, log)
        if end:
            self._save("history", key, history, end)
        return history

    def zone_near(self, now: float) -> tzinfo:
        return zone_near(self._policy.timezone, now, self._cache)

    def parse(self, data: bytes) -> list[Run]:
        """The runs in some other text of this log."""
        return self._scanner(Position()).scan(data, last=True)[0]

    def line(self, number: int) -> bytes:
        try:
            starts = (decode(block.position) for block in reversed(self.index().blocks()))
            position = next((each for each in starts if each.line < number), Position())
            with self._open() as file:
                file.seek(position.offset)
                return next(islice(file, number - position.line - 1, None), b"").rstrip()
        except LoopstateError:
            return b""

    def between(self, start: float, end: float) -> Iterator[list[Run]]:
        """The runs that began in a period, a block at a time, in the file's order."""
        with self._open() as file:
            yield from self._indexed(file).between(start, end)

    def newest_first(
        self, start: float, end: float
    ) -> Iterator[tuple[float, Callable[[], list[Run]]]]:
        """Each block that reaches into a period: its newest time, and how to read it."""
        with self._open() as file:
            log = self._indexed(file)
            for block in sorted(log.index.blocks(start, end), key=lambda block: -block.newest):
                yield block.newest, partial(log.runs_in, block)

    def newest_runs(self, loop: str | None = None) -> dict[str, Run]:
        """However old they are. Of one loop or, with no name, by every name in the log."""
        with self._open() as file:
            log = self._indexed(file)
            runs = log.newest(1, log.index.letters_of_runs(loop))
        return {run.loop: run for run in sorted(runs, key=attrgetter("at"))}

    def fold(
        self,
        name: str,
        key: str,
        initial: Callable[[], State],
        add: Callable[[State, Scanner, bytes, bool], None],
    ) -> State:
        """`add` gets a scanner, the block that it must scan, and whether that is the last."""
        with self._open() as file:
            return self._fold(file, name, key, initial, add)[0]

    def _fold(
        self,
        file: BufferedReader,
        name: str,
        key: str,
        initial: Callable[[], State],
        add: Callable[[State, Scanner, bytes, bool], None],
    ) -> tuple[State, Checkpoint | None]:
        """Also returns the end of the log, unless something is unfinished there."""
        cursor = Cursor(self.name, file)
        state: State
        state, checkpoint = self._load(name, key)
        if not checkpoint or not cursor.resume(checkpoint):
            state = initial()
        scanner = self._scanner(cursor.position)
        saved = cursor.position.offset
        last = False
        while not last:
            block, last = cursor.next_block()
            if last and cursor.position.offset > saved:
                self._save(name, key, state, cursor.checkpoint())
            add(state, scanner, block, last)
            cursor.passed(block)
            if self.progress:
                self.progress(cursor.position.offset)
        if scanner.ended_cleanly:
            return state, cursor.checkpoint()
        return state, None

    def _indexed(self, file: BufferedReader) -> OpenLog:
        if not self._index or _version(file) != self._indexed_version:
            return self._index_anew(file)[0]
        log = self._opened(file)
        log.index = self._index
        return log

    def _index_anew(self, file: BufferedReader) -> tuple[OpenLog, Checkpoint | None]:
        from loopstate.read.runlog.index import Index

        version = _version(file)
        log = self._opened(file)
        log.index, end = self._fold(file, "index", "", Index, log.add_to_index)
        self._index = log.index
        self._indexed_version = version
        return log, end

    def _opened(self, file: BufferedReader) -> OpenLog:
        from loopstate.read.runlog.open_log import OpenLog

        return OpenLog(self.name, file, os.fstat(file.fileno()).st_size, self._entries)

    def _scanner(self, position: Position) -> Scanner:
        return Scanner(self.name, self._entries, position)

    def _load(self, summary: str, key: str) -> tuple[Any, Checkpoint | None]:
        return self._cache.load(f"{self.name} {summary}", self._key + key) or (None, None)

    def _save(self, summary: str, key: str, state: object, checkpoint: Checkpoint) -> None:
        self._cache.save(f"{self.name} {summary}", self._key + key, [state, checkpoint])

    def _open(self) -> BufferedReader:
        try:
            return open(self.path if os.path.lexists(self.path) else os.devnull, "rb")
        except OSError as error:
            raise LoopstateError(
                f"{self.name}:1: cannot open the log: {error.strerror}; make it a readable file"
            ) from None


def _version(file: BufferedReader) -> tuple[int, ...]:
    status = os.fstat(file.fileno())
    return status.st_ino, status.st_size, status.st_ctime_ns
