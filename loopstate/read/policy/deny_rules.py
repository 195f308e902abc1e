"""The pathspec adapter: one denylist entry as a rule that can be cached and matched without it."""

from __future__ import annotations

import re

from loopstate.model import globs
from loopstate.model.denylist import DenyForm, DenyRule, fold
from loopstate.model.errors import LoopstateError
from loopstate.model.places import Place, Problem

MAX_GLOBSTARS = 4
_STAR = "[^/]*"


def deny_rule(text: str, place: Place, problems: list[Problem]) -> DenyRule:
    from pathspec import GitIgnoreSpec

    rule = DenyRule(text, place, negated=text.startswith("!"))
    try:
        choices = globs.expand_braces(fold(text.removeprefix("!")))
        if text.count("**") > MAX_GLOBSTARS:
            raise LoopstateError(f"{text} has over {MAX_GLOBSTARS} `**`; simplify it")
    except LoopstateError as error:
        problems.append(Problem("bad-value", place, str(error), blocks=True))
        return rule
    for choice in choices:
        path = globs.normalise(choice)
        if not path or path.split("/")[0] == "..":
            continue
        anchor = "/" if choice.replace("\\", "/").startswith(("/", "./")) else ""
        # In doubt, deny: `payments/` also covers a link or a file of that name.
        pattern = anchor + re.sub(r"^[#!]", r"\\\g<0>", path)
        literal = max(re.split(r"\[.*\]|[*?/\[]", path), key=len)
        for form in dict.fromkeys((pattern, re.sub(r"[][]", r"\\\g<0>", pattern))):
            try:
                compiled = GitIgnoreSpec.from_lines([form], backend="simple").patterns
            except (ValueError, re.error):
                continue
            regexes = [getattr(each, "regex", None) for each in compiled]
            rule.forms += [DenyForm(literal, _linear(regex.pattern)) for regex in regexes if regex]
    return rule


def _linear(regex: str) -> str:
    """Stop the backtracking between stars of one name, which is exponential in their number."""
    head, *pieces = re.sub(r"(?:\[\^/\]\*)+", lambda _: _STAR, regex).split(_STAR)
    for index, piece in enumerate(pieces, 1):
        inner = index < len(pieces) and "/" not in piece.replace("[^/]", "")
        head += f"(?>{_STAR}?{piece})" if inner else _STAR + piece
    return head
