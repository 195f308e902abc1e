"""Claimed paths: globs anchored at the root, where a name covers what lies beneath it."""

from __future__ import annotations

from functools import lru_cache

from loopstate.model.errors import LoopstateError

MAX_LENGTH = 1024
MAX_ALTERNATIVES = 256
WILDCARDS = frozenset("*?[{")


def normalise(path: str) -> str:
    """Spell a path or glob in one way: forward slashes, and no `.` or resolvable `..`."""
    parts: list[str] = []
    for part in path.replace("\\", "/").split("/"):
        if part == ".." and parts and parts[-1] != "..":
            parts.pop()
        elif part not in ("", "."):
            parts.append(part)
    return "/".join(parts)


def split_commas(text: str) -> list[str]:
    """Split on the commas that stand outside braces."""
    parts = []
    depth = 0
    start = 0
    for index, char in enumerate(text):
        if char == "{":
            depth += 1
        elif char == "}" and depth > 0:
            depth -= 1
        elif char == "," and depth == 0:
            parts.append(text[start:index])
            start = index + 1
    return [*parts, text[start:]]


def expand_braces(glob: str) -> list[str]:
    if len(glob) > MAX_LENGTH:
        raise LoopstateError(f"the glob {glob[:40]}… is over {MAX_LENGTH} characters; shorten it")
    return each_choice(glob, glob)


def each_choice(glob: str, as_written: str) -> list[str]:
    done = []
    pending = [glob]
    while pending:
        text = pending.pop()
        expanded = _expand_first_choice(text)
        if expanded:
            pending += reversed(expanded)
        else:
            done.append(text)
        if len(done) + len(pending) > MAX_ALTERNATIVES:
            raise LoopstateError(
                f"{as_written} has over {MAX_ALTERNATIVES} alternatives; split it up"
            )
    return list(dict.fromkeys(done))


def _expand_first_choice(text: str) -> list[str]:
    """Repeat the text once for each choice in the first braces that close on a comma, if any do."""
    opened = []
    for index, char in enumerate(text):
        if char == "{":
            opened.append(index)
        elif char == "}" and opened:
            start = opened.pop()
            choices = split_commas(text[start + 1 : index])
            if len(choices) > 1:
                return [text[:start] + choice + text[index + 1 :] for choice in choices]
    return []


def bracket_readings(glob: str) -> list[str]:
    """List the readings of a glob's brackets.

    Web routers name folders `[id]`, so brackets are both a set of characters and themselves.
    """
    if "[" not in glob:
        return [glob]
    return [glob, glob.replace("[", "[[]")]


@lru_cache(maxsize=4096)
def alternatives(glob: str) -> list[list[str]]:
    """Split a glob into its alternatives, each as segments."""
    found = []
    for choice in expand_braces(glob):
        for reading in bracket_readings(choice):
            path = normalise(reading) or "**"
            found.append(path.split("/"))
    return found


def stem(glob: str) -> str:
    """Return the text before the first wildcard. Globs whose stems diverge share no path."""
    if is_literal(glob):
        return glob
    first_wildcard = min(glob.index(mark) for mark in WILDCARDS if mark in glob)
    return glob[:first_wildcard].rstrip("/")


def covers(glob: str, path: str) -> bool:
    """Tell whether a real path, or a folder above it, matches."""
    if not path.startswith(stem(glob)):
        return False
    return any(_covers(segments, path.split("/")) for segments in alternatives(glob))


def _covers(segments: list[str], names: list[str]) -> bool:
    used = {0}  # how many of the names the segments so far can have matched
    for segment in segments:
        if segment == "**":
            used = set(range(min(used), len(names) + 1))
        else:
            unfinished = [count for count in used if count < len(names)]
            used = {count + 1 for count in unfinished if matches(segment, names[count])}
        if not used:
            return False
    return True


def is_literal(text: str) -> bool:
    return WILDCARDS.isdisjoint(text)


def matches(segment: str, name: str) -> bool:
    if is_literal(segment):
        return segment == name
    from fnmatch import fnmatchcase

    return fnmatchcase(name, segment.replace("[^", "[!"))


def names_a_file(segment: str) -> bool:
    base, _, extension = segment.rpartition(".")
    return bool(base) and (extension[:1].isalpha() or extension == "*")
