"""The globs of gate.yaml, which are minimatch's, as gitignore patterns with braces."""

from __future__ import annotations

import re

from loopstate.model.errors import LoopstateError
from loopstate.model.globs import MAX_ALTERNATIVES, MAX_LENGTH

# Case is ignored, so the classes of letters are all alike.
_CLASSES = {
    "digit": "0-9",
    "alpha": "a-z",
    "lower": "a-z",
    "upper": "a-z",
    "alnum": "a-z0-9",
    "word": "a-z0-9_",
    "xdigit": "0-9a-f",
    "space": " ",
    "blank": " ",
}


def as_braces(glob: str) -> str:
    """Where braces cannot say the same, the result matches more."""
    if len(glob) > MAX_LENGTH:
        return glob  # which `expand_braces` refuses
    if "[:" in glob:
        glob = re.sub(r"\[:(\w+):\]", lambda match: _CLASSES.get(match[1], match[0]), glob)
    if ".." in glob:
        glob = re.sub(r"\{(\d{1,9}|[a-z])\.\.(\d{1,9}|[a-z])(?:\.\.(\d{1,9}))?\}", _range, glob)
    replaced = 1
    while replaced and "(" in glob and len(glob) <= MAX_LENGTH:
        glob, replaced = re.subn(r"([@?+*!])\(([^()]*)\)", _extglob, glob)
    return glob


def _range(match: re.Match[str]) -> str:
    first, last = match[1], match[2]
    step = int(match[3] or 1) or 1
    if first.isdigit() != last.isdigit():
        return match[0]
    convert = ord
    if first.isdigit():
        convert = int
    low, high = sorted((convert(first), convert(last)))
    if (high - low) // step >= MAX_ALTERNATIVES:
        raise LoopstateError(
            f"{match[0]} has over {MAX_ALTERNATIVES} alternatives; write * instead"
        )
    width = 0
    if first.startswith("0"):
        width = len(first)
    numbers = range(low, high + 1, step)
    if first.isdigit():
        return _either([str(number).zfill(width) for number in numbers])
    return _either([chr(number) for number in numbers])


def _extglob(match: re.Match[str]) -> str:
    choices = match[2].split("|")
    once = _either(choices)
    repeated = f"{once}*{once}"
    forms = {
        "@": once,
        "?": _either(["", *choices]),
        "+": _either([once, repeated]),
        "*": _either(["", once, repeated]),
        "!": "*",
    }
    return forms[match[1]]


def _either(choices: list[str]) -> str:
    if len(choices) == 1:
        return choices[0]
    return "{" + ",".join(choices) + "}"
