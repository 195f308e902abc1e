"""A place in the log, from which a later call can go on reading.

A summary of the log is cached with the scanner's position, and a hash of the bytes before it. So
after an append only the tail is parsed, and after any other edit the summary is made again.
Hashing runs at memory speed; no timestamp is trusted.
"""

from __future__ import annotations

import os

from xxhash import xxh3_128

from loopstate.model.errors import LoopstateError
from loopstate.model.record import Record
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from io import BufferedReader

BLOCK = 1 << 15
_MAX_LINE = 8 << 20


class Opener(Record):
    """A log's first entry, fenced under its introduction. What follows it tells if it is a run."""

    entry: str  # as JSON
    line: int


class Position(Record):
    """All that the scanner must know to go on from the end of a block."""

    offset: int = 0
    line: int = 0
    heading: str = ""
    example: int = 0  # the level of the "Format" heading that we are under, if any
    example_seen: bool = False  # so what follows under that heading was appended
    announced: bool = False  # a sentence has just introduced an example
    begun: bool = False  # past the append marker or a run, so that an odd entry is still a run
    introduced: bool = False  # a sentence stands under the title
    opener: Opener | None = None
    fenced: bool = False
    hidden: list[tuple[int, str]] = []  # the lines of a comment that is still open
    columns: list[str] = []
    pending: list[str] = []  # the lines of an object that is still open
    depth: int = 0
    start: int = 0


class Checkpoint(Record):
    position: Position
    digest: str  # of the bytes before it


class Cursor:
    def __init__(self, name: str, file: BufferedReader) -> None:
        self.position = Position()  # a scanner moves it on
        self._name = name
        self._file = file
        self._hasher = xxh3_128()

    def resume(self, checkpoint: Checkpoint) -> bool:
        """Move to a checkpoint, if the log is still the same up to there."""
        hasher = xxh3_128()
        left = checkpoint.position.offset
        buffer = memoryview(bytearray(1 << 17))
        self._file.seek(0)
        while left:
            size = self._file.readinto(buffer[:left])
            if not size:
                return False
            hasher.update(buffer[:size])
            left -= size
        if hasher.hexdigest() != checkpoint.digest:
            return False
        self.position = checkpoint.position
        self._hasher = hasher
        return True

    def has_a_new_block_since(self, checkpoint: Checkpoint) -> bool:
        return self._size() // BLOCK > checkpoint.position.offset // BLOCK

    def bytes_left(self) -> int:
        return self._size() - self.position.offset

    def _size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def next_block(self) -> tuple[bytes, bool]:
        """Read the whole lines that come next, and whether they are the last."""
        self._file.seek(self.position.offset)
        block = self._file.read(BLOCK)
        if len(block) < BLOCK:
            return block, True
        rest = self._file.readline(_MAX_LINE)
        if len(rest) == _MAX_LINE:
            line = self.position.line + block.count(b"\n") + 1
            raise LoopstateError(f"{self._name}:{line}: the line is over 8 MiB; delete it")
        return block + rest, not rest.endswith(b"\n")

    def passed(self, block: bytes) -> None:
        self._hasher.update(block)

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.position, self._hasher.hexdigest())
