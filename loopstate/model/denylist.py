"""Denied paths: gitignore rules, with case ignored. In doubt, a path is denied."""

from __future__ import annotations

import re

from loopstate.model import globs
from loopstate.model.places import Place
from loopstate.model.record import Record

# Stands for "any name" when we ask whether all of a glob is denied.
_ANY = "\x01" * 9


class DenyRule(Record):
    text: str
    place: Place
    # Pairs of a literal that any match contains and pathspec's regular expression. The literal
    # spares most rules from ever being compiled.
    forms: list[list[str]] = []
    negated: bool = False

    def matches(self, folded_path: str) -> bool:
        for literal, regex in self.forms:
            if literal in folded_path and re.search(regex, folded_path, re.DOTALL):
                return True
        return False


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    return normalize("NFC", text).casefold()


def denies(rules: list[DenyRule], path: str) -> DenyRule | None:
    """The rule that denies a real path. A `!` rule makes exceptions within its own file only."""
    path = fold(globs.normalise(path))
    for index, rule in enumerate(rules):
        if rule.negated or not rule.matches(path):
            continue
        later = [r for r in rules[index + 1 :] if r.negated and r.place.path == rule.place.path]
        if not any(exception.matches(path) for exception in later):
            return rule
    return None


def denies_all(rules: list[DenyRule], glob: str) -> DenyRule | None:
    """A rule that denies the glob, if every path that it covers is denied."""
    found = None
    for text in globs.expand_braces(glob) if rules else ():
        for deep in dict.fromkeys(("", f"{_ANY}/{_ANY}") if "**" in text else ("",)):
            sample = "/".join(deep if part == "**" else part for part in text.split("/"))
            sample = sample.replace("*", _ANY).replace("?", _ANY[0])
            found = denies(rules, sample) or denies(rules, f"{sample}/{_ANY}")
            if not found:
                return None
    return found
