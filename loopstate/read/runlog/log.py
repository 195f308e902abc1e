"""Read the run log in time that hardly depends on its length.

A summary of the log is a fold over its blocks, whose state at the last whole block is cached.
The index is one such summary, and most questions are answered through it.
A decision on a log that has not grown parses nothing, so the parsers load where they are used.
"""

from __future__ import annotations

import os
from datetime import tzinfo
from functools import cached_property, partial
from itertools import islice
from operator import attrgetter

from loopstate.model import clock
from loopstate.model.errors import LoopstateError
from loopstate.model.history import History
from loopstate.model.policy import Policy
from loopstate.model.record import Record, decode, encode
from loopstate.model.runs import Run
from loopstate.read.cache import Cache
from loopstate.read.known_zone import zone_near
from loopstate.read.runlog.cursor import Checkpoint, Cursor, Position
from loopstate.system.debug import trace
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from io import BufferedReader
    from typing import Any, TypeVar

    from loopstate.model.places import Problem
    from loopstate.read.runlog.entry import EntryReader
    from loopstate.read.runlog.index import Index
    from loopstate.read.runlog.open_log import OpenLog
    from loopstate.read.runlog.scanner import Scanner

    State = TypeVar("State")


class _Summary(Record):
    name: str
    key: str  # all else that it depends on
    state: Any


class Log:
    progress: Callable[[int], None] | None = None  # told how many bytes have been read

    def __init__(self, root: str, name: str, policy: Policy, cache: Cache) -> None:
        self.path = f"{root}/{name}"
        self.name = name
        self._policy = policy
        self._cache = cache
        self._key = repr((policy.timezone, policy.aliases, list(policy.loops)))
        self._index: Index | None = None
        self._indexed_version: tuple[int, ...] = ()  # of the file
        self._indexed_end: Checkpoint | None = None  # None if something is unfinished there

    def index(self) -> Index:
        with self._open() as file:
            return self._indexed(file).index

    def history(self, now: float) -> History:
        policy = self._policy
        zone = self.zone_near(now)
        start, end = clock.day_start(now, zone), clock.day_start(now, zone, days_later=1)
        keep = max(History.keep, 2 * policy.max_failures, 2 * policy.max_like_failures)
        empty = History(start, end, start - max(clock.DAY, policy.branch_cooldown), keep)
        counts_since = policy.counts_since(now, zone)
        if counts_since < start:
            empty.counts_since = counts_since
        with self._open() as file:
            return self._known_history(file, empty) or self._new_history(file, empty)

    def _known_history(self, file: BufferedReader, empty: History) -> History | None:
        """Load the history of an earlier call that day, with what the log has gained since."""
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
        if not tail:
            return history
        scanner = self._scanner(cursor.position)
        runs, problems = scanner.scan(tail, last)
        # An entry of an earlier day changes which of the older entries count.
        if not last or any(history.horizon <= run.at < history.day_start for run in runs):
            return None
        for run in runs:
            if run.at >= history.day_start:
                history.add(run)
        history.note_damage(problems)
        if scanner.ended_cleanly:
            cursor.passed(tail)
            self._save(_Summary("history", key, history), cursor.checkpoint())
        return history

    def _new_history(self, file: BufferedReader, history: History) -> History:
        from loopstate.read.runlog import open_log

        summary = _Summary("history", encode(history), history)
        open_log.fill_history(history, self._indexed(file))
        if history.counts_since is not None:
            self._add_earlier_days(history, history.counts_since, self._indexed(file))
        # A file that is rewritten in place may have lacked some blocks just as they were read.
        if self._indexed_end and _version(file) == self._indexed_version:
            self._save(summary, self._indexed_end)
        return history

    def _add_earlier_days(self, history: History, start: float, log: OpenLog) -> None:
        from loopstate.read.runlog.earlier_days import logged_days

        name = f"{self.name} days"
        known = self._cache.load(name, self._key) or {}
        days = logged_days(log, start, history.day_start, self.zone_near(history.day_start), known)
        if days != known:
            self._cache.save(name, self._key, days)
        for key, day in days.items():
            history.earlier[key] = day.spend
            history.earlier_gated[key] = day.gated

    def zone_near(self, now: float) -> tzinfo:
        return zone_near(self._policy.timezone, now, self._cache)

    def parse(self, data: bytes) -> list[Run]:
        """Parse the runs in some other text of this log."""
        if not data:
            return []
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
        """Yield the runs that began in a period, a block at a time, in the file's order."""
        with self._open() as file:
            yield from self._indexed(file).between(start, end)

    def newest_first(
        self, start: float, end: float
    ) -> Iterator[tuple[float, Callable[[], list[Run]]]]:
        """Yield each block that reaches into a period: its newest time, and how to read it."""
        with self._open() as file:
            log = self._indexed(file)
            for block in sorted(log.index.blocks(start, end), key=lambda block: -block.newest):
                yield block.newest, partial(log.runs_in, block)

    def newest_runs(self) -> dict[str, Run]:
        """Find the newest run by every name in the log, however old they are."""
        with self._open() as file:
            log = self._indexed(file)
            runs = log.newest(1, log.index.letters_of_runs())
        return {run.loop: run for run in sorted(runs, key=attrgetter("at"))}

    def last_run(self, loop: str, now: float) -> Run | None:
        """Find a loop's last run, from further back than a decision looks.

        It is None too if the log cannot be read.
        """
        try:
            with self._open() as file:
                log = self._indexed(file)
                runs = log.newest(1, log.index.letters_of_runs(loop), end=now)
        except LoopstateError:
            return None
        return max(runs, key=attrgetter("at"), default=None)

    def fold(
        self,
        name: str,
        key: str,
        initial: Callable[[], State],
        add: Callable[[State, list[Run], list[Problem]], None],
    ) -> State:
        """Build a summary of every entry. `add` is given one block's at a time."""
        from loopstate.read.runlog.index import Index

        with self._open() as file:
            version = _version(file)
            cursor = Cursor(self.name, file)
            state = self._resume(cursor, name, key, initial)
            summaries = [_Summary(name, key, state)]
            log = self._opened(file, Index())
            # A reading of the whole log makes its index at little extra cost.
            makes_index = cursor.position.offset == 0
            if makes_index:
                summaries.append(_Summary("index", "", log.index))
            self._entries.decoder.expect(cursor.bytes_left())
            scanner = self._scanner(cursor.position)
            for block, last in self._blocks(cursor, summaries):
                if makes_index:
                    add(state, *log.scan_into_index(scanner, block, last))
                else:
                    add(state, *scanner.scan(block, last))
            if makes_index:
                self._keep_index(log.index, version, scanner, cursor)
        return state

    def _indexed(self, file: BufferedReader) -> OpenLog:
        from loopstate.read.runlog.index import Index

        version = _version(file)
        if self._index and version == self._indexed_version:
            return self._opened(file, self._index)
        cursor = Cursor(self.name, file)
        log = self._opened(file, self._resume(cursor, "index", "", Index))
        scanner = self._scanner(cursor.position)
        for block, last in self._blocks(cursor, [_Summary("index", "", log.index)]):
            if last or not log.skim_into_index(scanner, block):
                log.scan_into_index(scanner, block, last)
        self._keep_index(log.index, version, scanner, cursor)
        return log

    def _keep_index(
        self, index: Index, version: tuple[int, ...], scanner: Scanner, cursor: Cursor
    ) -> None:
        self._index = index
        self._indexed_version = version
        self._indexed_end = None
        if scanner.ended_cleanly:
            self._indexed_end = cursor.checkpoint()

    def _resume(self, cursor: Cursor, name: str, key: str, initial: Callable[[], State]) -> State:
        """Load a cached summary that still holds, and move the cursor to its end.

        Or start a new one.
        """
        state: State
        state, checkpoint = self._load(name, key)
        if checkpoint and cursor.resume(checkpoint):
            return state
        return initial()

    def _blocks(self, cursor: Cursor, summaries: list[_Summary]) -> Iterator[tuple[bytes, bool]]:
        """Yield each block with whether it is the last, before which the summaries are saved.

        The caller must scan each one, for that moves the cursor on.
        """
        saved = cursor.position.offset
        last = False
        while not last:
            block, last = cursor.next_block()
            if last and cursor.position.offset > saved:
                for summary in summaries:
                    self._save(summary, cursor.checkpoint())
            yield block, last
            cursor.passed(block)
            if self.progress:
                self.progress(cursor.position.offset)

    @cached_property
    def _entries(self) -> EntryReader:
        from loopstate.read.runlog.entry import EntryReader

        return EntryReader(self._policy)

    def _opened(self, file: BufferedReader, index: Index) -> OpenLog:
        from loopstate.read.runlog.open_log import OpenLog

        return OpenLog(self.name, file, self._entries, index)

    def _scanner(self, position: Position) -> Scanner:
        from loopstate.read.runlog.scanner import Scanner

        return Scanner(self.name, self._entries, position)

    def _load(self, name: str, key: str) -> tuple[Any, Checkpoint | None]:
        return self._cache.load(f"{self.name} {name}", self._key + key) or (None, None)

    def _save(self, summary: _Summary, checkpoint: Checkpoint) -> None:
        name, key = f"{self.name} {summary.name}", self._key + summary.key
        self._cache.save(name, key, [summary.state, checkpoint])

    def _open(self) -> BufferedReader:
        trace("read", self.path)
        try:
            return open(self.path, "rb")
        except OSError as error:
            if isinstance(error, FileNotFoundError) and not os.path.islink(self.path):
                return open(os.devnull, "rb")
            raise LoopstateError(
                f"{self.name}:1: cannot open the log: {error.strerror}; make it a readable file"
            ) from None


def _version(file: BufferedReader) -> tuple[int, ...]:
    status = os.fstat(file.fileno())
    return status.st_ino, status.st_size, status.st_ctime_ns
