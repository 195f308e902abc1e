"""Denied paths: gitignore rules, with case ignored. In doubt, a path is denied."""

from __future__ import annotations

import re

from loopstate.model import globs
from loopstate.model.places import Place
from loopstate.model.record import Record

# These stand for "any character" and "any name" when we ask whether all of a glob is denied.
_ANY_CHARACTER = "\x01"
_ANY_NAME = _ANY_CHARACTER * 9


class DenyForm(Record):
    """One reading of a denylist entry."""

    literal: str  # any match contains it, which spares most expressions from being compiled
    regex: str


class DenyRule(Record):
    text: str
    place: Place
    forms: list[DenyForm] = []
    negated: bool = False

    def matches(self, folded_path: str) -> bool:
        for form in self.forms:
            if form.literal in folded_path and re.search(form.regex, folded_path, re.DOTALL):
                return True
        return False


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    return normalize("NFC", text).casefold()


def denies(rules: list[DenyRule], path: str) -> DenyRule | None:
    """The rule that denies a real path."""
    path = fold(globs.normalise(path))
    for index, rule in enumerate(rules):
        if rule.negated or not rule.matches(path):
            continue
        if not _is_excepted(path, rule, rules[index + 1 :]):
            return rule
    return None


def _is_excepted(path: str, rule: DenyRule, later_rules: list[DenyRule]) -> bool:
    """A `!` rule makes exceptions within its own file only."""
    for later in later_rules:
        if later.negated and later.place.path == rule.place.path and later.matches(path):
            return True
    return False


def denies_all(rules: list[DenyRule], glob: str) -> DenyRule | None:
    """A rule that denies the glob, if every path that it covers is denied."""
    if not rules:
        return None
    found = None
    for alternative in globs.expand_braces(glob):
        for sample in _samples(alternative):
            found = denies(rules, sample) or denies(rules, f"{sample}/{_ANY_NAME}")
            if not found:
                return None
    return found


def _samples(glob: str) -> list[str]:
    """Paths that match the glob, with names that no rule can have spelled out."""
    depths = [""]
    if "**" in glob:
        depths.append(f"{_ANY_NAME}/{_ANY_NAME}")
    samples = []
    for folders in depths:
        parts = [folders if part == "**" else part for part in glob.split("/")]
        samples.append("/".join(parts).replace("*", _ANY_NAME).replace("?", _ANY_CHARACTER))
    return samples
