"""A whole glob, against a whole path."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import pairwise

from loopstate import globs
from loopstate.globs.minimatch.names import Erratic, NamePattern, most_telling
from loopstate.model.errors import LoopstateError

_ANY_FOLDERS = "**"

_NUMBERS = r"\{(-?[0-9]{1,15})\.\.(-?[0-9]{1,15})(?:\.\.-?([0-9]{1,15}))?\}"
_LETTERS = r"\{([a-zA-Z])\.\.([a-zA-Z])(?:\.\.-?([0-9]{1,15}))?\}"
_PLAIN_BRACES = r"\\([\\{,}.])|\$\{[^{}]*\}"  # an escaped sign, or a shell's variable
_HIDE = str.maketrans("{,}", "\x02\x03\x04")
_SHOW = str.maketrans("\x02\x03\x04", "{,}")


def may_match(glob: str, path: str) -> bool:
    """Tell whether a glob may match a path, for a denylist.

    It is true whenever minimatch says so.
    """
    return _matches(glob, path, in_doubt=True)


def surely_matches(glob: str, path: str) -> bool:
    """Tell whether a glob surely matches a path, for an allowlist.

    It is true only if minimatch says so.
    """
    return _matches(glob, path, in_doubt=False)


def is_inverted(glob: str) -> bool:
    """Tell whether a glob stands for all paths but those that it names."""
    marks = len(glob) - len(glob.lstrip("!"))
    return marks % 2 == 1


def erratic_name(glob: str) -> str | None:
    """Find a part of the glob for which the two answers above can differ.

    Too large a glob is refused.
    """
    for segments in _alternatives(glob):
        for segment in segments:
            if _pattern(segment) is None:
                return segment
    return None


def clues(glob: str) -> list[str]:
    """List texts in lower case, of which every path that may match contains one."""
    if is_inverted(glob):
        return [""]
    found = []
    for segments in _alternatives(glob):
        patterns = [_pattern(segment) for segment in segments]
        found += most_telling([[""], *(pattern.clues() for pattern in patterns if pattern)])
    return sorted({clue.lower() for clue in found})


def _matches(glob: str, path: str, in_doubt: bool) -> bool:
    if glob.startswith("#"):  # a comment
        return False
    inverted = is_inverted(glob)
    names = path.split("/")
    for segments in _alternatives(glob):
        if _matches_names(segments, names, in_doubt != inverted):
            return not inverted
    return inverted


@lru_cache(maxsize=4096)
def _alternatives(glob: str) -> list[list[str]]:
    return [_segments(choice) for choice in choices(glob.lstrip("!"))]


def _segments(glob: str) -> list[str]:
    """Split a glob at its slashes.

    A slash at either end leaves an empty segment, and that matches no name.
    """
    written = glob.split("/")
    segments: list[str] = []
    for index, segment in enumerate(written):
        previous = "".join(segments[-1:])
        is_doubled_slash = not segment and 0 < index < len(written) - 1
        if segment == ".." and previous not in ("", ".", "..", _ANY_FOLDERS):
            segments.pop()
        elif not is_doubled_slash and not segment == previous == _ANY_FOLDERS:
            segments.append(segment)
    return segments


@lru_cache(maxsize=4096)
def _pattern(segment: str) -> NamePattern | None:
    try:
        return NamePattern(segment)
    except Erratic:
        return None


def _matches_names(segments: list[str], names: list[str], in_doubt: bool) -> bool:
    if not in_doubt and _misses_some_matches(segments):
        return False
    used = {0}  # how many of the names the segments so far can have matched
    for index, segment in enumerate(segments):
        if segment == _ANY_FOLDERS:
            fewest = min(used)
            if index == len(segments) - 1:
                fewest += 1  # `a/**` is what lies in `a`, and not `a` itself
            used = set(range(fewest, len(names) + 1))
        else:
            unfinished = [count for count in used if count < len(names)]
            used = {count + 1 for count in unfinished if _fits(segment, names[count], in_doubt)}
        if not used:
            return False
    return len(names) in used


def _misses_some_matches(segments: list[str]) -> bool:
    """Tell whether minimatch gives up too early.

    It does if three `**` have runs of unequal length between them.
    """
    places = [index for index, segment in enumerate(segments) if segment == _ANY_FOLDERS]
    return len({second - first for first, second in pairwise(places)}) > 1


def _fits(segment: str, name: str, in_doubt: bool) -> bool:
    pattern = _pattern(segment)
    if pattern is None:
        return in_doubt
    return pattern.matches(name)


def choices(glob: str) -> list[str]:
    if len(glob) > globs.MAX_LENGTH or not re.search(r"\{[^{]*\}", glob):
        return globs.expand_braces(glob)  # which refuses a long one
    hidden = re.sub(_PLAIN_BRACES, lambda match: (match[1] or match[0]).translate(_HIDE), glob)
    hidden = re.sub(_NUMBERS, _numbers, hidden)
    hidden = re.sub(_LETTERS, _letters, hidden)
    return [choice.translate(_SHOW) for choice in globs.each_choice(hidden, glob)]


def _numbers(match: re.Match[str]) -> str:
    width = 0
    if any(re.match(r"-?0\d", bound) for bound in match.groups("")):
        width = max(len(match[1]), len(match[2]))
    numbers = _steps(match, int(match[1]), int(match[2]))
    return _either([str(number).zfill(width) for number in numbers])


def _letters(match: re.Match[str]) -> str:
    codes = _steps(match, ord(match[1]), ord(match[2]))
    return _either([chr(code).replace("\\", "") for code in codes])


def _steps(match: re.Match[str], first: int, last: int) -> range:
    step = int(match[3] or 1) or 1
    steps = range(first, last + 1, step)
    if last < first:
        steps = range(first, last - 1, -step)
    if len(steps) > globs.MAX_ALTERNATIVES:
        raise LoopstateError(
            f"{match[0]} has over {globs.MAX_ALTERNATIVES} alternatives; write * instead"
        )
    return steps


def _either(texts: list[str]) -> str:
    if len(texts) == 1:
        return texts[0]
    return "{" + ",".join(texts) + "}"
