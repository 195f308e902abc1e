"""Move old entries out of the log, into one file for each month."""

from __future__ import annotations

import math
import os
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, groupby, islice
from operator import attrgetter
from pathlib import Path
from typing import Literal, TextIO

from loopstate.model.clock import DAY, iso
from loopstate.model.errors import Deferred, LoopstateError
from loopstate.model.names import ARCHIVE_FOLDER
from loopstate.model.record import Record
from loopstate.model.terms import Outcome
from loopstate.read.runlog.scanner import MAX_ENTRY_LINES, nesting
from loopstate.repository import checkout, commit, views
from loopstate.repository.files import Repository
from loopstate.system.files import make_folder, require_writable, temporary_for
from loopstate.system.polling import tries

_STRAGGLERS = 0.25  # seconds for which a writer that has the old file open may still write to it


class OldEntry(Record):
    line: int  # where it starts
    month: str  # such as 2026-04
    next_entry: int | None = None  # the line of the entry that follows it, old or not


class LogPiece(Record):
    text: str
    month: str | None = None  # None for text that stays in the log


class Archived(Record):
    archived: int  # how many entries moved


def archive(repo: Repository, before: float) -> Archived:
    """Move the JSON entries from before a time. Prose, tables and what a cap still counts stay."""
    repo.require_present_time()
    if before > repo.clock() - 2 * DAY:
        raise LoopstateError(
            "--before must lie at least two days back: the gate needs the newer entries"
        )
    before = min(before, repo.policy.counts_since(repo.clock(), repo.policy.tz))
    require_writable(os.path.realpath(repo.log.path))
    if not checkout.may_change(repo, repo.log.name):
        raise Deferred("the log is archived only on main, with no merge or the like under way")
    with commit.write_lock(repo), ExitStack() as open_files:
        repo = repo.fresh()
        if not any(repo.log.between(0, before)):
            return Archived(0)
        move = _Move(repo, open_files)
        moved = move.write_new_files(_old_entries(repo, before))
        move.put_in_place()
    return Archived(moved)


def _old_entries(repo: Repository, before: float) -> Iterator[OldEntry]:
    """Find the entries that can be archived.

    Lines move whole, so entries that share a line stay.
    """
    needed = _lines_that_the_gate_needs(repo)
    runs = chain.from_iterable(repo.log.between(0, math.inf))
    waiting: OldEntry | None = None  # until the next entry's line is known
    for line, on_line in groupby(runs, key=attrgetter("line")):
        if waiting:
            waiting.next_entry = line
            yield waiting
        waiting = None
        run, *others = on_line
        if run.at < before and not (run.in_table or others or line in needed):
            waiting = OldEntry(line, month=iso(run.at)[: len("YYYY-MM")])
    if waiting:
        yield waiting


def _lines_that_the_gate_needs(repo: Repository) -> set[int]:
    """List the lines that show that a loop's current slot was served, or that it keeps failing."""
    situation = views.files_only(repo)
    lines: set[int] = set()
    for loop in situation.policy.loops.values():
        runs = situation.history.past(loop.id, situation.now)
        if loop.cadence:
            slot = loop.cadence.latest(situation.now, situation.tz)
            if slot is not None:
                lines.update(run.line for run in runs if (run.slot or run.at) >= slot)
        for run in reversed(runs):
            if run.kind != Outcome.FAILED:
                break
            lines.add(run.line)
    return lines


class _Move:
    """New versions of the log and the archives, written beside the old and then swapped in.

    The archives are swapped first. So a kill between the two steps loses nothing, and the next
    call finishes the job, leaving out what the archives already hold.
    """

    def __init__(self, repo: Repository, open_files: ExitStack) -> None:
        self._repo = repo
        self._open_files = open_files
        self._under_way = Path(repo.site.state_dir, "archiving")  # a killed call leaves it behind
        path = os.path.realpath(repo.log.path)
        self._old_log = open_files.enter_context(_open(path, "r"))
        self._new_log = _NewFile(path, repo, open_files)
        self._archives: dict[str, _NewArchive] = {}  # by month

    def write_new_files(self, old_entries: Iterator[OldEntry]) -> int:
        """Write the new log and archives, and return how many entries moved."""
        moved = 0
        for piece in cut(self._old_log, old_entries):
            if piece.month:
                self._archive_of(piece.month).add(piece.text)
                moved += 1
            else:
                self._new_log.file.write(piece.text)
        return moved

    def _archive_of(self, month: str) -> _NewArchive:
        if month not in self._archives:
            resumed = self._under_way.exists()
            self._archives[month] = _NewArchive(month, self._repo, self._open_files, resumed)
        return self._archives[month]

    def put_in_place(self) -> None:
        log_path = self._new_log.path
        shutil.copymode(log_path, self._new_log.file.name)
        new_files = [*self._archives.values(), self._new_log]
        for new in new_files:
            new.file.flush()
            os.fsync(new.file.fileno())
        if not os.path.samestat(os.stat(log_path), os.fstat(self._old_log.fileno())):
            raise LoopstateError(
                f"{self._repo.log.name} was replaced meanwhile. Nothing moved; try again."
            )
        self._under_way.touch()
        for new in new_files:
            os.replace(new.file.name, new.path)
        self._under_way.unlink()
        self._carry_over_late_lines()

    def _carry_over_late_lines(self) -> None:
        """Copy what writers that do not take our lock appended to the old file."""
        for _ in tries(patience=_STRAGGLERS, pause=0.005):
            late = self._old_log.read()
            if late:
                with _open(self._new_log.path, "a") as log:
                    log.write(late)


class _NewFile:
    """A temporary file that will take the place of `path`."""

    def __init__(self, path: str, repo: Repository, open_files: ExitStack) -> None:
        make_folder(os.path.dirname(path), inside=repo.site.root)
        self.path = path
        self.file = open_files.enter_context(_open(temporary_for(path, repo.site.state_dir), "w"))


class _NewArchive(_NewFile):
    """A month's new archive. It starts as a copy of the month's archive, if there is one."""

    def __init__(self, month: str, repo: Repository, open_files: ExitStack, resumed: bool) -> None:
        super().__init__(repo.site.path(f"{ARCHIVE_FOLDER}/{month}.md"), repo, open_files)
        self._moved_already: Counter[int] = Counter()  # hashes, since a month can be large
        if not os.path.exists(self.path):
            self.file.write(f"# Run log, {month}\n\n")
            return
        with _open(self.path, "r") as existing:
            for text in existing:
                starts_an_entry = "{" in text[:8]
                if starts_an_entry:
                    text = "".join(whole_entry(text, existing))
                self._write(text)
                if resumed:
                    self._moved_already[hash(text.strip())] += 1

    def add(self, entry: str) -> None:
        key = hash(entry.strip())
        if self._moved_already[key] > 0:
            self._moved_already[key] -= 1
        else:
            self._write(entry)

    def _write(self, text: str) -> None:
        if not text.endswith(("\n", "\r")):
            text += "\n"
        self.file.write(text)


def _open(path: str, mode: Literal["r", "w", "a"]) -> TextIO:
    """Open a file as text that keeps every byte and line end."""
    return open(path, mode, encoding="utf-8", errors="surrogateescape", newline="")


def cut(lines: Iterable[str], old_entries: Iterator[OldEntry]) -> Iterator[LogPiece]:
    """Cut the log into pieces that stay and pieces that move.

    The old entries come in the log's order.
    """
    return _without_emptied_fences(_pieces(lines, old_entries))


def whole_entry(first_line: str, following: Iterator[str]) -> list[str]:
    """Read the entry that starts on a line, with the further lines that it takes."""
    lines = [first_line]
    depth = nesting(first_line)
    while depth > 0:
        line = next(following, None)
        if line is None:
            break
        lines.append(line)
        depth += nesting(line)
    return lines


def _pieces(lines: Iterable[str], old_entries: Iterator[OldEntry]) -> Iterator[LogPiece]:
    numbered = enumerate(lines, 1)
    following = (line for _, line in numbered)
    awaited = next(old_entries, None)
    for number, line in numbered:
        if awaited is None or number != awaited.line:
            yield LogPiece(line)
            continue
        room = MAX_ENTRY_LINES
        if awaited.next_entry:
            room = min(room, awaited.next_entry - number - 1)
        entry = whole_entry(line, islice(following, room))
        if _can_move(entry):
            yield LogPiece("".join(entry), awaited.month)
        else:
            yield from map(LogPiece, entry)
        awaited = next(old_entries, None)


def _can_move(entry: list[str]) -> bool:
    """Say whether an entry can move alone.

    One that is glued to a broken entry seems never to end, and would take later lines along.
    """
    before_entry = entry[0].partition("{")[0]
    if "-->" in before_entry:  # such as the marker below which agents append, which must stay
        return False
    return sum(map(nesting, entry)) <= 0


def _without_emptied_fences(pieces: Iterator[LogPiece]) -> Iterator[LogPiece]:
    """Leave out each code fence whose whole content has moved."""
    in_fence = False
    opener = ""  # a fence's first line, held back until something stays beneath it
    some_moved = False
    for piece in pieces:
        if piece.month:
            some_moved = True
            yield piece
            continue
        if piece.text.lstrip().startswith(("```", "~~~")):
            in_fence = not in_fence
            if in_fence:
                opener = piece.text
                some_moved = False
                continue
            if opener and some_moved:
                opener = ""
                continue
        if opener:
            yield LogPiece(opener)
            opener = ""
        yield piece
    yield LogPiece(opener)
