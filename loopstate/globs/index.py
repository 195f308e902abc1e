"""Of many globs, the few that can share a path with another, without comparing it with each.

A set of globs is an integer with one bit for each. Each test below keeps all that can overlap, and
`glob_overlap` has the last word on those that pass them all.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from loopstate import globs

_LONGEST_AFFIX = 64
_EDGE = "/"  # no name holds one, so it can mark where a name ends


class GlobIndex:
    def __init__(self, many: list[str]) -> None:
        self._owners: list[int] = []  # for each bit, the glob of which it is one alternative
        self._from_start: defaultdict[int, _Names] = defaultdict(_Names)
        self._from_end: defaultdict[int, _Names] = defaultdict(_Names)
        self._floating = _Names()
        self._fixed = _Names()
        self._folders = _Names()
        for number, glob in enumerate(many):
            for segments in globs.alternatives(glob):
                self._add(_Shape(segments), 1 << len(self._owners))
                self._owners.append(number)

    def _add(self, shape: _Shape, bit: int) -> None:
        for place, name in enumerate(shape.from_start):
            self._from_start[place].add([name], bit)
        for place, name in enumerate(shape.from_end):
            self._from_end[place].add([name], bit)
        self._floating.add(shape.floating, bit)
        self._fixed.add(shape.fixed, bit)
        self._folders.add(shape.folders, bit)

    def near(self, glob: str) -> list[int]:
        """List the numbers of the globs that may share a path with this one, in order."""
        bits = 0
        for segments in globs.alternatives(glob):
            bits |= self._near(_Shape(segments))
        return self._numbers(bits)

    def near_path(self, path: str) -> list[int]:
        """List the numbers of the globs that may cover a real path, in order."""
        names = path.split("/")
        bits = 0
        for count in range(1, len(names) + 1):  # a glob also covers what lies in a folder
            bits |= self._near(_Shape(names[:count], is_real=True))
        return self._numbers(bits)

    def _numbers(self, bits: int) -> list[int]:
        found = []
        while bits:
            highest = bits.bit_length() - 1
            found.append(self._owners[highest])
            bits ^= 1 << highest
        return sorted(set(found))

    def _near(self, shape: _Shape) -> int:
        alike = -1
        for place, name in enumerate(shape.from_end):
            alike &= self._from_end[place].admitting([name])
        alike &= self._floating.admitting(shape.fixed) & self._fixed.admitting(shape.floating)
        # What one glob takes for a file, the other may spell out as a folder.
        bits = alike | self._folders.meeting(shape.from_end[:1])
        bits |= self._from_end[0].meeting(shape.folders)
        for place, name in enumerate(shape.from_start):
            bits &= self._from_start[place].admitting([name])
        return bits & ((1 << len(self._owners)) - 1)


class _Shape:
    """What a glob says of the names in a path."""

    def __init__(self, segments: list[str], is_real: bool = False) -> None:
        is_file = is_real or globs.names_a_file(segments[-1])
        if not is_file:
            segments = [*segments, "**"]
        self.from_start = _until_globstar(segments)
        self.from_end = _until_globstar(segments[::-1])
        self.folders = [name for name in segments[:-1] if globs.is_literal(name)]
        self.fixed: list[str] = []  # all the names, if their number is known
        if "**" not in segments:
            self.fixed = segments
        beyond = [name for name in segments[len(self.from_start) :] if name != "**"]
        self.floating = beyond[:1]  # a name that must come somewhere


def _until_globstar(segments: list[str]) -> list[str]:
    if "**" in segments:
        return segments[: segments.index("**")]
    return segments


class _Names:
    """Name patterns, by the plain text at their start, at their end and inside them."""

    def __init__(self) -> None:
        self._present = 0
        self._starts = _Affixes()
        self._ends = _Affixes()
        self._by_literal: defaultdict[str, int] = defaultdict(int)
        self._by_inside: defaultdict[str, int] = defaultdict(int)
        self._patterns = 0

    def add(self, names: Iterable[str], bit: int) -> None:
        for name in names:
            start, inside, end = _plain_parts(name)
            self._present |= bit
            self._starts.add(start, bit)
            self._ends.add(end, bit)
            if globs.is_literal(name):
                self._by_literal[name] |= bit
            else:
                self._by_inside[inside] |= bit
                self._patterns |= bit

    def admitting(self, names: list[str]) -> int:
        """Find the patterns that can meet one of the names.

        So can any where either side has nothing to say.
        """
        if not names:
            return -1
        return ~self._present | self.meeting(names)

    def meeting(self, names: list[str]) -> int:
        bits = 0
        for name in names:
            start, inside, end = _plain_parts(name)
            alike = self._starts.agreeing(start) & self._ends.agreeing(end)
            if alike:
                bits |= alike & self._agreeing_inside(name, inside)
        return bits

    def _agreeing_inside(self, name: str, inside: str) -> int:
        if globs.is_literal(name):
            bits = self._by_literal.get(name, 0)
            for text, patterns in self._by_inside.items():
                if text in name:
                    bits |= patterns
            return bits
        if not inside:
            return self._present
        bits = self._patterns
        for literal, literals in self._by_literal.items():
            if inside in literal:
                bits |= literals
        return bits


@lru_cache(maxsize=4096)
def _plain_parts(name: str) -> tuple[str, str, str]:
    """Return a name's plain texts.

    They are that at its start, the longest between its wildcards, and that at its end, backwards.
    """
    if globs.is_literal(name):
        return name + _EDGE, "", name[::-1] + _EDGE
    start, *inside, end = re.split(r"\[.*\]|[*?\[{]", name, flags=re.DOTALL)
    return start, max(inside, key=len, default=""), end[::-1]


class _Affixes:
    """An index of texts by how they start. Two texts agree if one starts with the other."""

    def __init__(self) -> None:
        self._equal_to: defaultdict[str, int] = defaultdict(int)
        self._starting_with: defaultdict[str, int] = defaultdict(int)

    def add(self, text: str, bit: int) -> None:
        text = text[:_LONGEST_AFFIX]
        self._equal_to[text] |= bit
        for length in range(len(text) + 1):
            self._starting_with[text[:length]] |= bit

    def agreeing(self, text: str) -> int:
        text = text[:_LONGEST_AFFIX]
        bits = self._starting_with.get(text, 0)
        for length in range(len(text)):
            bits |= self._equal_to.get(text[:length], 0)
        return bits
