"""Whether two globs cover a common path, which need not exist yet.

Two patterns are compared by walking along both at once. A place in that walk says how much of each
is used up, and a step leads to a further place by some text that both accept.
"""

from __future__ import annotations

from loopstate.globs import alternatives, is_literal, matches, names_a_file, stem
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    Step = tuple[int, int, str]  # how much of the left and the right is then used, and the text

_ANY_NAME = "x"  # for an example, where any name or character would do
_FEW = 16


class GlobSet:
    """Globs that many others are compared with. All but a few are put in an index."""

    def __init__(self, many: list[str]) -> None:
        self._all = list(range(len(many)))
        self._index = None
        if len(many) > _FEW:
            from loopstate.globs.index import GlobIndex

            self._index = GlobIndex(many)

    def near(self, glob: str) -> list[int]:
        """List the numbers of the globs that may share a path with this one."""
        if self._index:
            return self._index.near(glob)
        return self._all

    def near_path(self, path: str) -> list[int]:
        """List the numbers of the globs that may cover a real path."""
        if self._index:
            return self._index.near_path(path)
        return self._all


def shared_path(first: str, second: str) -> str | None:
    """Find a path that both globs cover, or None."""
    first_stem = stem(first)
    second_stem = stem(second)
    if not (first_stem.startswith(second_stem) or second_stem.startswith(first_stem)):
        return None
    for left in alternatives(first):
        for right in alternatives(second):
            path = _common_path(left, right)
            if path:
                return path
    return None


def _common_path(first: list[str], second: list[str]) -> str | None:
    """Find a path that both lists of segments cover, or None.

    Nothing is imagined beneath a name with an extension unless the other glob spells that name out
    as a folder. Otherwise `**/*.md` would overlap every file, through `src/a.ts/x.md`.
    """
    left = _with_what_lies_beneath(first)
    right = _with_what_lies_beneath(second)

    def steps(in_left: int, in_right: int) -> Iterator[Step]:
        yield from _steps_past_wildcard("**", left, in_left, right, in_right)
        if in_left == len(left) or in_right == len(right):
            return
        name = _common_name(left[in_left], right[in_right])
        if not name:
            return
        yield _after("**", left, in_left), _after("**", right, in_right), name + "/"
        if in_left == len(left) - 1 and is_literal(right[in_right]):
            yield len(left), len(right), _example_beneath(name, right[in_right + 1 :])
        if in_right == len(right) - 1 and is_literal(left[in_left]):
            yield len(left), len(right), _example_beneath(name, left[in_left + 1 :])

    path = _search(steps, len(left), len(right))
    if path is None:
        return None
    return path.rstrip("/") or _ANY_NAME


def _with_what_lies_beneath(segments: list[str]) -> list[str]:
    if names_a_file(segments[-1]):
        return segments
    return [*segments, "**"]


def _example_beneath(folder: str, segments: list[str]) -> str:
    names = [_common_name(segment, "*") or "" for segment in segments if segment != "**"]
    return "/".join([folder, *names])


def _common_name(first: str, second: str) -> str | None:
    """Find a file name that two segments both match."""
    for literal, other in ((first, second), (second, first)):
        if is_literal(literal):
            if matches(other, literal):
                return literal
            return None
    name = _common_text(first, second)
    if name is None or name.strip("."):
        return name
    # "", "." and ".." name no file, so look for a longer name.
    for index in range(len(name) + 1):
        longer = name[:index] + _ANY_NAME + name[index:]
        if matches(first, longer) and matches(second, longer):
            return longer
    return name


def _common_text(first: str, second: str) -> str | None:
    left = _atoms(first)
    right = _atoms(second)
    worth_trying = _characters_worth_trying(first + second)

    def steps(in_left: int, in_right: int) -> Iterator[Step]:
        yield from _steps_past_wildcard("*", left, in_left, right, in_right)
        if in_left == len(left) or in_right == len(right):
            return
        char = _common_character(left[in_left], right[in_right], worth_trying)
        if char:
            yield _after("*", left, in_left), _after("*", right, in_right), char

    return _search(steps, len(left), len(right))


def _atoms(segment: str) -> list[str]:
    """Split a segment into its characters, with a set in brackets as one."""
    import re

    return re.findall(r"\[[!^]?+\]?+[^\]]*\]|.", segment, re.DOTALL)


def _characters_worth_trying(patterns: str) -> list[str]:
    """List the characters at which patterns may meet.

    Two sets of characters meet, if at all, at a character that one names, or next to one.
    """
    codes: set[int] = set()
    for code in map(ord, patterns):
        codes.update((code - 1, code, code + 1))
    return [_ANY_NAME, *(chr(code) for code in sorted(codes) if code > 0)]


def _common_character(first: str, second: str, worth_trying: list[str]) -> str | None:
    spelled_out = [atom for atom in (first, second) if len(atom) == 1 and atom not in "*?"]
    for char in spelled_out or worth_trying:
        if char != "/" and matches(first, char) and matches(second, char):
            return char
    return None


def _steps_past_wildcard(
    wildcard: str, left: list[str], in_left: int, right: list[str], in_right: int
) -> Iterator[Step]:
    """Yield the steps that skip a wildcard.

    A wildcard that stands for any amount of text can also stand for none.
    """
    if in_left < len(left) and left[in_left] == wildcard:
        yield in_left + 1, in_right, ""
    if in_right < len(right) and right[in_right] == wildcard:
        yield in_left, in_right + 1, ""


def _after(wildcard: str, pattern: list[str], index: int) -> int:
    """Work out how much of a pattern is used after one more match. The wildcard can match again."""
    if pattern[index] == wildcard:
        return index
    return index + 1


def _search(steps: Callable[[int, int], Iterator[Step]], left: int, right: int) -> str | None:
    """Find a text that uses up both patterns, of these lengths.

    The search is breadth first, so that it is short.
    """
    start = (0, 0)
    texts = {start: ""}
    queue = [start]
    for place in queue:
        if place == (left, right):
            return texts[place]
        for in_left, in_right, text in steps(*place):
            further = (in_left, in_right)
            if further not in texts:
                texts[further] = texts[place] + text
                queue.append(further)
    return None
