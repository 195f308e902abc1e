"""Choices such as `{a,b}`, and ranges such as `{1..9}`."""

from __future__ import annotations

import re

from loopstate.model import globs
from loopstate.model.errors import LoopstateError

_NUMBERS = r"\{(-?[0-9]{1,15})\.\.(-?[0-9]{1,15})(?:\.\.-?([0-9]{1,15}))?\}"
_LETTERS = r"\{([a-zA-Z])\.\.([a-zA-Z])(?:\.\.-?([0-9]{1,15}))?\}"
_PLAIN_BRACES = r"\\([\\{,}.])|\$\{[^{}]*\}"  # an escaped sign, or a shell's variable
_HIDE = str.maketrans("{,}", "\x02\x03\x04")
_SHOW = str.maketrans("\x02\x03\x04", "{,}")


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
