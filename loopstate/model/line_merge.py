"""Join two edits of one text, line by line, so that neither loses anything.

git's merge would stop at edits of neighbouring lines, and its union would bring deleted lines back.
"""

from __future__ import annotations

from collections import Counter
from difflib import SequenceMatcher

from loopstate.model.record import Record
from loopstate.model.text_lines import front_matter_end, split_lines


class _Edit(Record):
    """The lines that one side has in place of the base's lines from `start` up to `stop`."""

    start: int
    stop: int
    lines: list[bytes]
    is_theirs: bool


def merge(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    """Apply both sides' changes to the base. Where both rewrote a line, both versions stay.

    The result has the BOM and the line ends of `ours`.
    """
    old, our_lines, their_lines = _lines(base), _lines(ours), _lines(theirs)
    if their_lines in (old, our_lines):
        return ours
    edits = _edits(old, our_lines, is_theirs=False) + _edits(old, their_lines, is_theirs=True)
    front_matter = front_matter_end(old) or 0
    merged: list[bytes] = []
    done = 0
    for group in _touching(edits):
        merged += old[done : group[0].start]
        merged += _joined(group, are_keys=group[0].start <= front_matter > 0)
        done = max(edit.stop for edit in group)
    bom, _, ending = split_lines(ours or theirs)
    return bom + b"".join(line + ending for line in merged + old[done:])


def distance(first: bytes, second: bytes) -> int:
    """Count the lines that only one of two texts has."""
    one, other = Counter(_lines(first)), Counter(_lines(second))
    return (one - other).total() + (other - one).total()


def _lines(data: bytes) -> list[bytes]:
    return [line.rstrip(b"\r\n") for line in split_lines(data)[1]]


def _edits(old: list[bytes], new: list[bytes], is_theirs: bool) -> list[_Edit]:
    edits = []
    for kind, start, stop, first, last in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            edits.append(_Edit(start, stop, new[first:last], is_theirs))
    return edits


def _touching(edits: list[_Edit]) -> list[list[_Edit]]:
    """Group the edits that overlap or adjoin, in order."""
    groups: list[list[_Edit]] = []
    stop = -1
    for edit in sorted(edits, key=lambda each: (each.start, each.stop)):
        if edit.start > stop:
            groups.append([])
        groups[-1].append(edit)
        stop = max(stop, edit.stop)
    return groups


def _joined(group: list[_Edit], are_keys: bool) -> list[bytes]:
    """Give the lines of both sides, and those that both added once.

    In front matter a key may stand only once, so there their value takes the place of ours.
    """
    theirs = [line for edit in group if edit.is_theirs for line in edit.lines]
    ours = [line for edit in group if not edit.is_theirs for line in edit.lines]
    if not (Counter(ours) - Counter(theirs)):
        return theirs
    their_keys = {line.partition(b":")[0] for line in theirs if are_keys and b":" in line}
    shared = Counter(line for line in ours if line.partition(b":")[0] not in their_keys)
    lines = []
    for edit in group:
        for line in edit.lines:
            if not edit.is_theirs and line.partition(b":")[0] in their_keys:
                continue
            if edit.is_theirs and shared[line] > 0:
                shared[line] -= 1
            else:
                lines.append(line)
    return lines
