"""Denied paths: gitignore rules with case ignored, and minimatch's. In doubt, a path is denied."""

from __future__ import annotations

import re

from loopstate import globs
from loopstate.model.places import Place
from loopstate.model.record import Record

# These stand for "any character" and "any name" when we ask whether all of a glob is denied.
_ANY_CHARACTER = "\x01"
_ANY_NAME = _ANY_CHARACTER * 9


class DenyForm(Record):
    """One reading of a denylist entry."""

    literal: str  # any match contains it, which spares most expressions from being compiled
    regex: str


class DenyGlob(Record):
    """A reading that only minimatch's rules can give."""

    clues: list[str]  # any match contains one, which spares most calls from loading the matcher
    glob: str
    folded: bool = False  # whether it is for the path with its case folded

    def matches(self, path: str, folded: str) -> bool:
        if self.folded:
            path = folded
        lowered = path.lower()
        for clue in self.clues:
            if clue in lowered:
                from loopstate.globs.minimatch.paths import may_match

                return may_match(self.glob, path)
        return False


class DenyRule(Record):
    text: str
    place: Place
    forms: list[DenyForm | DenyGlob] = []
    negated: bool = False
    inverted: bool = False  # gate.yaml's `!`, which denies all but what it names

    def matches(self, path: str, folded: str) -> bool:
        for form in self.forms:
            if isinstance(form, DenyGlob):
                if form.matches(path, folded):
                    return True
            elif form.literal in folded and re.search(form.regex, folded, re.DOTALL):
                return True
        return False


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    return normalize("NFC", text).casefold()


def for_minimatch(glob: str) -> str:
    """Spell a glob so that minimatch can match it.

    To minimatch, a glob that starts with `/` or `./`, or ends with `/`, matches no file.
    """
    if glob.endswith("/"):
        glob += "**"
    return globs.normalise(glob)


def added_denials(known: list[DenyRule], others: list[DenyRule]) -> list[DenyRule]:
    """List what the other rules deny besides. Their exceptions do not count."""
    texts = {rule.text for rule in known}
    return [rule for rule in others if not rule.negated and rule.text not in texts]


def denies(rules: list[DenyRule], path: str) -> DenyRule | None:
    """Find the rule that denies a real path."""
    path = globs.normalise(path)
    # Folding joins a letter and its accent, and loop-gate sees them apart.
    for folded in dict.fromkeys((fold(path), path.lower())):
        for index, rule in enumerate(rules):
            if rule.negated or not rule.matches(path, folded):
                continue
            if not _is_excepted(path, rule, rules[index + 1 :]):
                return rule
    return None


def _is_excepted(path: str, rule: DenyRule, later_rules: list[DenyRule]) -> bool:
    """Tell whether a later rule excepts a path.

    A `!` rule makes exceptions within its own file only.
    """
    for later in later_rules:
        is_an_exception = later.negated and later.place.path == rule.place.path
        if is_an_exception and later.matches(path, fold(path)):
            return True
    return False


def denies_all(rules: list[DenyRule], glob: str) -> DenyRule | None:
    """Find a rule that denies the glob, if every path that it covers is denied."""
    if not rules:
        return None
    if globs.is_literal(glob) and globs.names_a_file(glob.rpartition("/")[2]):
        found = denies(rules, glob)
        if found:
            return found
    # That an inverted rule denies some samples says nothing of the paths that it spares.
    rules = [rule for rule in rules if not rule.inverted]
    found = None
    for alternative in globs.expand_braces(glob):
        for sample in _samples(alternative):
            found = denies(rules, sample) or denies(rules, f"{sample}/{_ANY_NAME}")
            if not found:
                return None
    return found


def _samples(glob: str) -> list[str]:
    """Make up paths that match the glob, with names that no rule can have spelled out."""
    depths = [""]
    if "**" in glob:
        depths.append(f"{_ANY_NAME}/{_ANY_NAME}")
    samples = []
    for folders in depths:
        parts = [folders if part == "**" else part for part in glob.split("/")]
        samples.append("/".join(parts).replace("*", _ANY_NAME).replace("?", _ANY_CHARACTER))
    return samples
