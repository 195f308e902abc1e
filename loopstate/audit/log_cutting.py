"""Cut the log's text into the entries that move to an archive, and the rest."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice

from loopstate.model.record import Record
from loopstate.read.runlog.scanner import MAX_ENTRY_LINES, nesting


class OldEntry(Record):
    line: int  # where it starts
    month: str  # such as 2026-04
    next_entry: int | None = None  # the line of the entry that follows it, old or not


class LogPiece(Record):
    text: str
    month: str | None = None  # None for text that stays in the log


def cut(lines: Iterable[str], old_entries: Iterator[OldEntry]) -> Iterator[LogPiece]:
    """The old entries come in the log's order."""
    return _without_emptied_fences(_pieces(lines, old_entries))


def whole_entry(first_line: str, following: Iterator[str]) -> list[str]:
    """The entry that starts on a line, with the further lines that it takes."""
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
    """One that is glued to a broken entry seems never to end, and would take later lines along."""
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
