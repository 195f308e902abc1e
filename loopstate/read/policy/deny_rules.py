"""The pathspec adapter: one denylist entry as a rule that can be cached and matched without it."""

from __future__ import annotations

import re

from loopstate.model import globs
from loopstate.model.denylist import DenyForm, DenyRule, fold
from loopstate.model.errors import LoopstateError
from loopstate.model.places import Place, Problem
from loopstate.read.values.minimatch import as_braces

MAX_GLOBSTARS = 4
_STAR = "[^/]*"


def deny_rule(text: str, place: Place, problems: list[Problem]) -> DenyRule:
    is_exception = text.startswith("!") and not text.startswith("!(")
    rule = DenyRule(text, place, negated=is_exception)
    glob = text
    if is_exception:
        glob = text[1:]
    try:
        if text.count("**") > MAX_GLOBSTARS:
            raise LoopstateError(f"{text} has over {MAX_GLOBSTARS} `**`; simplify it")
        choices = globs.expand_braces(as_braces(fold(glob)))
    except LoopstateError as error:
        problems.append(Problem("bad-value", place, str(error), blocks=True))
        return rule
    if "!(" in glob:
        message = f"!(…) is read as *, so {text} denies more than it says; list the paths instead"
        problems.append(Problem("dead-pattern", place, message))
    for choice in choices:
        rule.forms += _forms(choice)
    return rule


def _forms(glob: str) -> list[DenyForm]:
    path = globs.normalise(glob)
    if not path or path.split("/")[0] == "..":
        return []
    # In doubt, deny: without its closing slash, `payments/` also covers a link or a file.
    pattern = re.sub(r"^[#!]", r"\\\g<0>", path)
    if glob.replace("\\", "/").startswith(("/", "./")):
        pattern = "/" + pattern
    literal = max(re.split(r"\[.*\]|[*?/\[]", path), key=len)
    # Routers name folders `[id]`, so brackets also stand for themselves.
    with_literal_brackets = re.sub(r"[][]", r"\\\g<0>", pattern)
    forms = []
    for reading in dict.fromkeys((pattern, with_literal_brackets)):
        forms += [DenyForm(literal, _linear(regex)) for regex in _regexes(reading)]
    return forms


def _regexes(pattern: str) -> list[str]:
    """Importing pathspec is a tenth of a first call, so names and stars do without it."""
    names = pattern.removeprefix("/").split("/")
    is_usual = all(name == "**" or re.fullmatch(r"(?:\*?[\w.-]++)++\*?", name) for name in names)
    if is_usual and "**/**" not in pattern and names != ["**"]:
        return [usual_regex(pattern)]
    return pathspec_regexes(pattern)


def usual_regex(pattern: str) -> str:
    *folders, last = pattern.removeprefix("/").split("/")
    regex = "^(?:.+/)?"
    if "/" in pattern:
        regex = "^"
    for name in folders:
        if name == "**":
            regex += "(?:.+/)?"
        else:
            regex += f"{_name_regex(name)}/"
    if last == "**":
        return regex + "."
    return f"{regex}{_name_regex(last)}(?:/|$)"


def _name_regex(name: str) -> str:
    return _STAR.join(re.escape(part) for part in name.split("*"))


def pathspec_regexes(pattern: str) -> list[str]:
    from pathspec import GitIgnoreSpec

    try:
        compiled = GitIgnoreSpec.from_lines([pattern], backend="simple").patterns
    except (ValueError, re.error):
        return []
    regexes = [getattr(each, "regex", None) for each in compiled]
    return [regex.pattern for regex in regexes if regex]


def _linear(regex: str) -> str:
    """Stop the backtracking between stars of one name, which is exponential in their number."""
    result, *pieces = re.sub(r"(?:\[\^/\]\*)+", lambda _: _STAR, regex).split(_STAR)
    for number, piece in enumerate(pieces, 1):
        is_between_stars = number < len(pieces) and "/" not in piece.replace("[^/]", "")
        if is_between_stars:
            result += f"(?>{_STAR}?{piece})"
        else:
            result += _STAR + piece
    return result
