"""Claimed paths: globs anchored at the root, where a name covers what lies beneath it."""

from __future__ import annotations

from functools import lru_cache

from loopstate.model.errors import LoopstateError
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

MAX_LENGTH, MAX_ALTERNATIVES = 1024, 256
WILDCARDS = frozenset("*?[{")


def normalise(path: str) -> str:
    """One spelling of a path or glob: forward slashes, and no `.` or resolvable `..`."""
    parts: list[str] = []
    for part in path.replace("\\", "/").split("/"):
        if part == ".." and parts and parts[-1] != "..":
            parts.pop()
        elif part not in ("", "."):
            parts.append(part)
    return "/".join(parts)


def split_commas(text: str) -> list[str]:
    """Split on the commas that stand outside braces."""
    parts, depth, start = [], 0, 0
    for index, char in enumerate(text):
        depth = max(0, depth + (char == "{") - (char == "}"))
        if char == "," and not depth:
            parts.append(text[start:index])
            start = index + 1
    return [*parts, text[start:]]


def expand_braces(glob: str) -> list[str]:
    if len(glob) > MAX_LENGTH:
        raise LoopstateError(f"the glob {glob[:40]}… is over {MAX_LENGTH} characters; shorten it")
    done, pending = [], [glob]
    while pending:
        text, opened = pending.pop(), []
        for index, char in enumerate(text):
            if char == "{":
                opened.append(index)
            elif char == "}" and opened:
                start = opened.pop()
                if len(choices := split_commas(text[start + 1 : index])) > 1:
                    pending += [text[:start] + c + text[index + 1 :] for c in reversed(choices)]
                    break
        else:
            done.append(text)
        if len(done) + len(pending) > MAX_ALTERNATIVES:
            raise LoopstateError(f"{glob} has over {MAX_ALTERNATIVES} alternatives; split it up")
    return list(dict.fromkeys(done))


@lru_cache(maxsize=4096)
def alternatives(glob: str) -> list[list[str]]:
    """Each alternative of a glob, as segments."""
    # Routers name folders `[id]`, so brackets also stand for themselves.
    texts = [t for text in expand_braces(glob) for t in {text: 0, text.replace("[", "[[]"): 0}]
    return [normalise(text).split("/") if normalise(text) else ["**"] for text in texts]


def stem(glob: str) -> str:
    """The text before the first wildcard. Globs whose stems diverge share no path."""
    if WILDCARDS.isdisjoint(glob):
        return glob
    return glob[: min(glob.index(mark) for mark in WILDCARDS if mark in glob)].rstrip("/")


def shared_path(first: str, second: str) -> str | None:
    """A path that both globs cover, or None."""
    a, b = stem(first), stem(second)
    if not (a.startswith(b) or b.startswith(a)):
        return None
    for left in alternatives(first):
        for right in alternatives(second):
            if path := _shared(left, right):
                return path
    return None


def covers(glob: str, path: str) -> bool:
    """Whether a real path, or a folder above it, matches."""
    if not path.startswith(stem(glob)):
        return False
    return any(_covers(segments, path.split("/")) for segments in alternatives(glob))


def _covers(segments: list[str], names: list[str]) -> bool:
    reached = {0}
    for segment in segments:
        if segment == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {i + 1 for i in reached if i < len(names) and _matches(segment, names[i])}
        if not reached:
            return False
    return True


def _matches(segment: str, name: str) -> bool:
    if WILDCARDS.isdisjoint(segment):
        return segment == name
    from fnmatch import fnmatchcase

    return fnmatchcase(name, segment.replace("[^", "[!"))


def names_a_file(segment: str) -> bool:
    base, _, extension = segment.rpartition(".")
    return bool(base) and (extension[:1].isalpha() or extension == "*")


def _shared(left: list[str], right: list[str]) -> str | None:
    """Walk both globs a segment at a time.

    Nothing is imagined beneath a name with an extension unless the other glob spells that name
    out as a folder. Otherwise `**/*.md` would overlap every file, through `src/a.ts/x.md`.
    """
    sides = [[*s, "**"] if not names_a_file(s[-1]) else s for s in (left, right)]
    a, b = sides

    def steps(i: int, j: int) -> Iterator[tuple[int, int, str]]:
        x, y = a[i] if i < len(a) else None, b[j] if j < len(b) else None
        if x == "**":
            yield i + 1, j, ""
        if y == "**":
            yield i, j + 1, ""
        if x and y and (name := _shared_name(x, y)):
            yield i + (x != "**"), j + (y != "**"), name + "/"
            for last, other, rest in (
                (i + 1 == len(a), y, b[j + 1 :]),
                (j + 1 == len(b), x, a[i + 1 :]),
            ):
                if last and WILDCARDS.isdisjoint(other):
                    beneath = [_shared_name(s, "*") or "" for s in rest if s != "**"]
                    yield len(a), len(b), "/".join([name, *beneath])

    path = _search(steps, len(a), len(b))
    return None if path is None else path.rstrip("/") or "x"


def _shared_name(first: str, second: str) -> str | None:
    """A file name that two segments both match."""
    for literal, other in ((first, second), (second, first)):
        if WILDCARDS.isdisjoint(literal):
            return literal if _matches(other, literal) else None
    a, b = _atoms(first), _atoms(second)
    # Two sets of characters meet, if at all, at a character that one names, or next to one.
    letters = ["x", *sorted({chr(max(1, ord(c) + d)) for c in first + second for d in (-1, 0, 1)})]

    def steps(i: int, j: int) -> Iterator[tuple[int, int, str]]:
        x, y = a[i] if i < len(a) else None, b[j] if j < len(b) else None
        if x == "*":
            yield i + 1, j, ""
        if y == "*":
            yield i, j + 1, ""
        if x and y:
            choices = [atom for atom in (x, y) if len(atom) == 1 and atom not in "*?"] or letters
            for char in choices:
                if char != "/" and _matches(x, char) and _matches(y, char):
                    yield i + (x != "*"), j + (y != "*"), char
                    break

    name = _search(steps, len(a), len(b))
    if name is not None and not name.strip("."):  # "", "." and ".." name no file
        longer: Iterable[str] = (name[:k] + "x" + name[k:] for k in range(len(name) + 1))
        return next((n for n in longer if _matches(first, n) and _matches(second, n)), name)
    return name


def _atoms(segment: str) -> Sequence[str]:
    import re

    return re.findall(r"\[[!^]?+\]?+[^\]]*\]|.", segment, re.DOTALL)


def _search(
    steps: Callable[[int, int], Iterator[tuple[int, int, str]]], end_a: int, end_b: int
) -> str | None:
    """Breadth-first search of two automata in step, for text that takes both to their end."""
    texts, queue = {(0, 0): ""}, [(0, 0)]
    for state in queue:
        if state == (end_a, end_b):
            return texts[state]
        for i, j, text in steps(*state):
            if (i, j) not in texts:
                texts[i, j] = texts[state] + text
                queue.append((i, j))
    return None
