"""What each run's commands printed, in a folder beside the ledger that only this user can read.

A part of a run's output is a row of files of one size, `LEASE.PART.INDEX`. The first stays, and
of the others only the newest, so nothing is ever rewritten under a reader. A writer locks a file
`LEASE.live.PID` while it works. `LEASE.failed` and `LEASE.cut` are empty marks.
Beside the folder, a file names the highest lease that has been pruned.
"""

from __future__ import annotations

import contextlib
import os
import stat
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial

from loopstate.model.errors import LoopstateError
from loopstate.model.record import Record
from loopstate.model.word import Word
from loopstate.system import files
from loopstate.system.file_locks import Flock, await_lock

MIB = 1 << 20
MAX_TOTAL = 256 * MIB
MAX_RUNS = 1000
_FILES_KEPT = 4  # of each part
_SPARE_ROOM = MIB  # is left on the disk, for the ledger and the log
_LONGEST_WAIT = 1 << 16  # bytes of one stream that wait for the other to end its line
_TAIL = 1 << 14  # bytes
_FAILURES_LAST = 10  # times as long as other runs
_LIVE, _FAILED, _CUT, _PRUNED = "live", "failed", "cut", "pruned"


class Part(Word):
    SETUP = "setup"
    COMMAND = "command"
    VERIFY = "verify"


_FILE_SIZE = {Part.SETUP: MIB // 4, Part.COMMAND: MIB, Part.VERIFY: MIB // 4}
MAX_OF_A_RUN = _FILES_KEPT * sum(_FILE_SIZE.values())


class Piece(Record):
    data: bytes
    left_out: int = 0  # bytes before it


class KeptOutput:
    """One lease's output. Write to it inside `with`; no fault of the disk is ever raised there."""

    def __init__(self, state_dir: str, lease: int) -> None:
        self._state_dir = state_dir
        self._lease = lease
        self.folder = f"{state_dir}/output-{files.user_id()}"
        self._writers: list[PartWriter] = []
        self._live: int | None = None
        self._live_name = f"{_LIVE}.{os.getpid()}-{id(self)}"  # a landing may write beside its run

    def __enter__(self) -> KeptOutput:
        with contextlib.suppress(LoopstateError, OSError):
            self._make_folder()
            self._live = self.open_to_append(self._live_name)
            await_lock(self._live)
            _prune(self.folder)
        return self

    def __exit__(self, *_: object) -> None:
        for writer in self._writers:
            writer.close()
        if self._live is not None:
            with contextlib.suppress(OSError):
                os.unlink(self.path(self._live_name))
            os.close(self._live)
            self._live = None

    def _make_folder(self) -> None:
        files.make_private_folder(self._state_dir)
        with contextlib.suppress(FileExistsError):
            os.mkdir(self.folder, 0o700)
        status = os.lstat(self.folder)
        if status.st_uid != files.user_id() or not stat.S_ISDIR(status.st_mode):
            raise PermissionError(f"{self.folder} is not this user's folder")
        os.chmod(self.folder, 0o700)

    def writer(self, part: Part) -> PartWriter:
        """Make a writer that adds to what a part has already."""
        writer = PartWriter(self, part)
        if self._live is not None:
            writer.start()
        self._writers.append(writer)
        return writer

    def forget(self) -> None:
        """Delete what is kept under this lease's number, which a new ledger may give again."""
        with contextlib.suppress(OSError):
            for name in self._names():
                files.remove(self.path(name))

    def mark_failed(self) -> None:
        """Mark the run as failed, so that its output is kept for longer."""
        self._mark(_FAILED)

    def mark_cut(self) -> None:
        self._mark(_CUT)

    def _mark(self, name: str) -> None:
        if self._live is not None:
            with contextlib.suppress(OSError):
                os.close(self.open_to_append(name))

    def path(self, name: str) -> str:
        return f"{self.folder}/{self._lease}.{name}"

    def open_to_append(self, name: str) -> int:
        return os.open(self.path(name), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)

    @property
    def exists(self) -> bool:
        return bool(self._names())

    @property
    def was_cut(self) -> bool:
        """Whether the disk refused some of it."""
        return os.path.exists(self.path(_CUT))

    @property
    def may_be_pruned(self) -> bool:
        """Whether this run, or a later one, is among those that have been pruned here."""
        newest = files.read_bytes(f"{self.folder}.{_PRUNED}") or b""
        return newest.isdigit() and self._lease <= int(newest)

    @property
    def is_live(self) -> bool:
        return any(_is_writing(self.folder, f"{self._lease}.{name}") for name in self._names())

    def indexes(self, part: Part) -> list[int]:
        """List, in order, the indexes of the part's files that are there."""
        prefix = f"{part}."
        ends = [name.removeprefix(prefix) for name in self._names() if name.startswith(prefix)]
        return sorted(int(end) for end in ends if end.isdecimal())

    def has_any(self) -> bool:
        return any(any(self.pieces(part)) for part in Part)

    def pieces(self, part: Part, start: int = 0) -> Iterator[Piece]:
        """Yield what is kept of a part, from this place in all that was printed."""
        for index in self.indexes(part):
            first = index * _FILE_SIZE[part]
            if first + _FILE_SIZE[part] <= start:
                continue
            data = (files.read_bytes(self.path(f"{part}.{index}")) or b"")[max(0, start - first) :]
            if data:
                yield Piece(data, left_out=max(0, first - start))
                start = max(start, first) + len(data)

    def _names(self) -> list[str]:
        prefix = f"{self._lease}."
        try:
            names = os.listdir(self.folder)
        except (FileNotFoundError, NotADirectoryError):
            return []
        return [name.removeprefix(prefix) for name in names if name.startswith(prefix)]


class PartWriter:
    """A writer that joins a command's streams, so that neither breaks into a line of the other."""

    def __init__(self, kept: KeptOutput, part: Part) -> None:
        self.tail = b""  # the end of what was printed, even if the disk took none of it
        self._kept = kept
        self._part = part
        self._fd: int | None = None
        self._index = 0
        self._room = 0  # in the open file
        self._waiting: list[bytes] = []  # for each stream
        self._in_mid_line: int | None = None  # the stream that is
        self._lock = threading.Lock()

    def start(self) -> None:
        try:
            self._open(max(self._kept.indexes(self._part), default=0))
        except OSError:
            self._give_up()

    def tee(self, sink: Callable[[bytes], object]) -> Callable[[bytes], None]:
        """Make a sink for one stream, which keeps the data and then passes it on."""
        self._waiting.append(b"")
        return partial(self._take, len(self._waiting) - 1, sink)

    def heading(self, line: str) -> None:
        """Write a line of our own, such as one that tells two `verify` commands apart."""
        with self._lock:
            self._store(f"{line}\n".encode(errors="replace"))

    def close(self) -> None:
        with self._lock:
            for stream in range(len(self._waiting)):
                self._flush(stream)
            self._close_file()

    def _take(self, stream: int, sink: Callable[[bytes], object], data: bytes) -> None:
        with self._lock:
            self.tail = (self.tail + data)[-_TAIL:]
            self._waiting[stream] += data
            if self._in_mid_line == stream:
                self._finish_line(stream)
            for each in range(len(self._waiting)):
                if self._in_mid_line in (None, each) or len(self._waiting[each]) > _LONGEST_WAIT:
                    self._flush(each)
        sink(data)

    def _finish_line(self, stream: int) -> None:
        lines, newline, rest = self._waiting[stream].rpartition(b"\n")
        if newline:
            self._store(lines + newline)
            self._waiting[stream] = rest
            self._in_mid_line = None

    def _flush(self, stream: int) -> None:
        data, self._waiting[stream] = self._waiting[stream], b""
        if not data:
            return
        if self._in_mid_line not in (None, stream):
            self._store(b"\n")
        self._store(data)
        self._in_mid_line = None if data.endswith(b"\n") else stream

    def _store(self, data: bytes) -> None:
        try:
            while data and self._fd is not None:
                if self._room <= 0:
                    self._open(self._index + 1)
                written = os.write(self._fd, data[: self._room])
                self._room -= written
                data = data[written:]
        except OSError:
            self._give_up()

    def _open(self, index: int) -> None:
        import shutil  # `status` only reads

        self._close_file()
        if index >= _FILES_KEPT:
            files.remove(self._kept.path(f"{self._part}.{index - _FILES_KEPT + 1}"))
        disk = shutil.disk_usage(self._kept.folder)
        if disk.total and disk.free < _FILE_SIZE[self._part] + _SPARE_ROOM:
            raise OSError("the disk is nearly full")
        self._fd = self._kept.open_to_append(f"{self._part}.{index}")
        self._index = index
        self._room = _FILE_SIZE[self._part] - os.fstat(self._fd).st_size

    def _give_up(self) -> None:
        self._close_file()
        self._kept.mark_cut()

    def _close_file(self) -> None:
        fd, self._fd = self._fd, None
        if fd is not None:
            with contextlib.suppress(OSError):  # a network disk reports a failed write here
                os.close(fd)


class _RunFiles(Record):
    lease: str
    paths: list[str] = []
    size: int = 0
    changed_at: float = 0
    failed: bool = False
    is_live: bool = False

    def staleness(self, now: float) -> float:
        if self.failed:
            return (now - self.changed_at) / _FAILURES_LAST
        return now - self.changed_at


def _is_writing(folder: str, name: str) -> bool:
    return f".{_LIVE}." in name and not Flock(folder, name).abandoned()


def _prune(folder: str) -> None:
    """Delete the stalest runs' output until the folder is within its bounds.

    Each live run is counted at its greatest size, so the bound holds while they grow.
    """
    runs = _runs_in(folder)
    ended = [run for run in runs if not run.is_live]
    total = sum(run.size for run in ended) + (len(runs) - len(ended)) * MAX_OF_A_RUN
    count = len(runs)
    now = time.time()
    pruned = []
    for run in sorted(ended, key=lambda run: run.staleness(now), reverse=True):
        if total <= MAX_TOTAL and count <= MAX_RUNS:
            break
        pruned.append(run.lease)
        for path in run.paths:
            files.remove(path)
        total -= run.size
        count -= 1
    if pruned:
        pruned.append((files.read_bytes(f"{folder}.{_PRUNED}") or b"").decode(errors="replace"))
        newest = max((int(lease) for lease in pruned if lease.isdecimal()), default=0)
        files.overwrite(f"{folder}.{_PRUNED}", b"%d" % newest)


def _runs_in(folder: str) -> list[_RunFiles]:
    by_lease: dict[str, _RunFiles] = {}
    for entry in os.scandir(folder):
        try:
            status = entry.stat()
        except FileNotFoundError:  # another run is pruning too
            continue
        lease, _, rest = entry.name.partition(".")
        if lease not in by_lease:
            by_lease[lease] = _RunFiles(lease)
        run = by_lease[lease]
        run.paths.append(entry.path)
        run.size += status.st_size
        run.changed_at = max(run.changed_at, status.st_mtime)
        run.failed = run.failed or rest == _FAILED
        run.is_live = run.is_live or _is_writing(folder, entry.name)
    return list(by_lease.values())
