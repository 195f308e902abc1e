"""Move old entries out of the log, into one file for each month."""

from __future__ import annotations

import os
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import takewhile
from pathlib import Path
from typing import Literal, TextIO

from loopstate.model.clock import iso
from loopstate.model.errors import LoopstateError
from loopstate.model.names import ARCHIVE_FOLDER
from loopstate.model.terms import Outcome
from loopstate.read.runlog.log import Log
from loopstate.read.runlog.scanner import nesting
from loopstate.repository import commit, views
from loopstate.repository.files import Repository
from loopstate.system.files import require_writable, temporary_for

_STRAGGLERS = 0.25  # seconds for which a writer that has the old file open may still write to it


def archive(repo: Repository, before: float) -> int:
    """Returns how many entries moved. Only JSON entries move; prose and table rows stay.

    The archives are replaced first, and skip what they already hold. So a kill between the two
    steps loses nothing, and the next call finishes the job.
    """
    path = os.path.realpath(repo.log.path)
    require_writable(path)
    with commit.write_lock(repo), ExitStack() as stack:
        repo = repo.fresh()
        log, needed = repo.log, _needed_by_the_gate(repo)
        # Only after a call that was killed can the archives already hold some of these entries.
        unfinished = Path(repo.site.state_dir, "archiving")
        if not any(log.between(0, before)):
            return 0
        old, moved = stack.enter_context(_open(path, "r")), 0
        kept, months = _Rewrite(path, repo, stack), dict[str, _Month]()
        for month, text in _pieces(old, _months(log, before, needed)):
            if month is None:
                kept.file.write(text)
                continue
            if month not in months:
                months[month] = _Month(
                    repo.site.path(f"{ARCHIVE_FOLDER}/{month}.md"), repo, stack, unfinished.exists()
                )
            months[month].add(text)
            moved += 1
        shutil.copymode(path, kept.file.name)
        for rewrite in (*months.values(), kept):
            rewrite.file.flush()
            os.fsync(rewrite.file.fileno())
        if not os.path.samestat(os.stat(path), os.fstat(old.fileno())):
            raise LoopstateError(f"{log.name} was replaced meanwhile. Nothing moved; try again.")
        unfinished.touch()
        for rewrite in (*months.values(), kept):
            os.replace(rewrite.file.name, rewrite.path)
        unfinished.unlink()
        _carry_over(old, path)
    return moved


def _needed_by_the_gate(repo: Repository) -> set[int]:
    """The lines that show that a loop's current slot was served, or that it keeps failing."""
    s, lines = views.files_only(repo), set()
    for loop in s.policy.loops.values():
        slot = loop.cadence.latest(s.now, s.tz) if loop.cadence else None
        runs = s.history.past(loop.id, s.now)
        lines |= {run.line for run in runs if slot is not None and (run.slot or run.at) >= slot}
        lines |= {
            run.line for run in takewhile(lambda run: run.kind == Outcome.FAILED, reversed(runs))
        }
    return lines


def _open(path: str, mode: Literal["r", "w", "a"]) -> TextIO:
    """Text that keeps every byte and line end."""
    return open(path, mode, encoding="utf-8", errors="surrogateescape", newline="")


class _Rewrite:
    def __init__(self, path: str, repo: Repository, stack: ExitStack) -> None:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        self.path = path
        self.file = stack.enter_context(_open(temporary_for(path, repo.site.state_dir), "w"))


class _Month(_Rewrite):
    def __init__(self, path: str, repo: Repository, stack: ExitStack, resumed: bool) -> None:
        super().__init__(path, repo, stack)
        self._held: Counter[int] = Counter()
        if not os.path.exists(path):
            self.file.write(f"# Run log, {os.path.basename(path)[:7]}\n\n")
            return
        with _open(path, "r") as existing:
            for line in existing:
                self._write(entry := _whole(line, existing) if "{" in line[:8] else line)
                if resumed:
                    self._held[hash(entry.strip())] += 1

    def add(self, entry: str) -> None:
        if self._held[key := hash(entry.strip())] > 0:
            self._held[key] -= 1
        else:
            self._write(entry)

    def _write(self, text: str) -> None:
        self.file.write(text if text.endswith(("\n", "\r")) else text + "\n")


def _whole(first: str, rest: Iterator[str]) -> str:
    """The entry that starts on a line, with the further lines that it takes."""
    lines, depth = [first], nesting(first)
    while depth > 0 and (line := next(rest, "")):
        lines.append(line)
        depth += nesting(line)
    return "".join(lines)


def _months(log: Log, before: float, needed: set[int]) -> Iterator[tuple[int, str]]:
    """The line on which each old entry starts, and its month. Entries that share a line stay."""
    for runs in log.between(0, float("inf")):
        sharing = Counter(run.line for run in runs)
        yield from (
            (r.line, iso(r.at)[:7])
            for r in runs
            if r.at < before and not r.in_table and sharing[r.line] == 1 and r.line not in needed
        )


def _pieces(file: TextIO, months: Iterator[tuple[int, str]]) -> Iterator[tuple[str | None, str]]:
    """The log's text: each old entry with its month, and the rest with None."""
    lines, (start, month) = enumerate(file, 1), next(months, (0, ""))
    opener, fenced, emptied = "", False, False  # a fence is held back until it keeps something
    for number, text in lines:
        if number == start:
            entry_month, (start, month) = month, next(months, (0, ""))
            text = _whole(text, (line for _, line in lines))
            if "<!--" not in text.partition("{")[0]:
                emptied = True
                yield entry_month, text
                continue
        if text.lstrip().startswith(("```", "~~~")):
            fenced = not fenced
            if fenced or (opener and emptied):
                opener, emptied = text * fenced, False
                continue
        yield None, opener + text
        opener = ""
    yield None, opener


def _carry_over(old: TextIO, path: str) -> None:
    """Copy what writers that do not take our lock appended to the old file."""
    deadline = time.monotonic() + _STRAGGLERS
    while time.monotonic() < deadline:
        if late := old.read():
            with _open(path, "a") as new:
                new.write(late)
        time.sleep(0.005)
